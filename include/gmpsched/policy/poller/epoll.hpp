// epoll(7).
#pragma once

#include <poll.h>
#include <sys/epoll.h>

#include <string_view>

#include "gmpsched/os/doorbell.hpp"
#include "gmpsched/policy/poller/concept.hpp"

namespace gmpsched::poller {

class epoll {
 public:
  using axis = poller::axis;
  static constexpr std::string_view name = "epoll";

  epoll() {
    epoll_event bell{.events = EPOLLIN, .data = {}};
    if (::epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, doorbell_.get(), &bell) != 0) {
      throw std::system_error(errno, std::generic_category(), "gmpsched: epoll_ctl");
    }
  }

  void wait(os::nanos deadline) noexcept {
    pollfd self{.fd = epoll_.get(), .events = POLLIN, .revents = 0};
    if (::ppoll(&self, 1, os::timeout(deadline).get(), nullptr) > 0) {
      doorbell_.silence();
    }
  }

  void interrupt() noexcept { doorbell_.ring(); }

 private:
  os::descriptor epoll_{::epoll_create1(EPOLL_CLOEXEC), "gmpsched: epoll_create1"};
  os::doorbell doorbell_;
};

}  // namespace gmpsched::poller
