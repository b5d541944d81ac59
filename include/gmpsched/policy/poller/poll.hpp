// poll(2).
#pragma once

#include <poll.h>

#include <string_view>

#include "gmpsched/os/doorbell.hpp"
#include "gmpsched/policy/poller/concept.hpp"

namespace gmpsched::poller {

class poll {
 public:
  using axis = poller::axis;
  static constexpr std::string_view name = "poll";

  void wait(os::nanos deadline) noexcept {
    pollfd bell{.fd = doorbell_.get(), .events = POLLIN, .revents = 0};
    if (::ppoll(&bell, 1, os::timeout(deadline).get(), nullptr) > 0) {
      doorbell_.silence();
    }
  }

  void interrupt() noexcept { doorbell_.ring(); }

 private:
  os::doorbell doorbell_;
};

}  // namespace gmpsched::poller
