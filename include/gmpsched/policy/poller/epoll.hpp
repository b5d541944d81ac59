// epoll(7), edge-triggered: a descriptor costs one system call in its life, and none for each wait.
#pragma once

#if defined(__linux__)

#include <poll.h>
#include <sys/epoll.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <system_error>
#include <tuple>

#include "gmpsched/os/doorbell.hpp"
#include "gmpsched/os/linux/syscall.hpp"
#include "gmpsched/os/valgrind.hpp"
#include "gmpsched/policy/poller/concept.hpp"

namespace gmpsched::poller {

class epoll {
 public:
  using axis = poller::axis;
  static constexpr std::string_view name = "epoll";

  epoll() {
    if (const std::errc error = control(EPOLL_CTL_ADD, doorbell_.get(), EPOLLIN, doorbell_token);
        error != std::errc()) {
      throw std::system_error(std::make_error_code(error), "gmpsched: epoll_ctl");
    }
  }

  std::errc add(int fd, std::uint64_t token) noexcept {
    return control(EPOLL_CTL_ADD, fd, EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLPRI | EPOLLET, token);
  }

  static void want(int /*fd*/, unsigned /*readiness*/) noexcept {}

  // Closing is not enough if the descriptor has a duplicate, as in a forked child.
  void remove(int fd) noexcept { std::ignore = control(EPOLL_CTL_DEL, fd, 0, 0); }

  std::size_t wait(os::nanos deadline, std::span<event> out) noexcept {
    const std::size_t count = collect(deadline, std::min(out.size(), ready_.size()));
    std::size_t filled = 0;
    for (const epoll_event& ready : std::span(ready_).first(count)) {
      if (ready.data.u64 != doorbell_token) {
        out[filled++] = {.token = ready.data.u64, .readiness = translate(ready.events)};
      } else if (deadline != at_once) {
        doorbell_.silence();
      }
    }
    return filled;
  }

  void interrupt() noexcept { doorbell_.ring(); }

 private:
  static constexpr std::uint64_t doorbell_token = 0;
  static constexpr long epoll_pwait2_number = 441;  // newer than many systems' headers

  static unsigned translate(std::uint32_t events) noexcept {
    constexpr std::uint32_t broken = EPOLLHUP | EPOLLERR;
    constexpr std::uint32_t odd = broken | EPOLLRDHUP | EPOLLPRI;
    return ((events & (EPOLLIN | odd)) != 0 ? readable : 0) |
           ((events & (EPOLLOUT | broken)) != 0 ? writable : 0) |
           ((events & odd) != 0 ? unusual : 0);
  }

  std::errc control(int operation, int fd, std::uint32_t events, std::uint64_t token) noexcept {
    epoll_event request{.events = events, .data = {.u64 = token}};
    return static_cast<std::errc>(
        -os::system_call(SYS_epoll_ctl, epoll_.get(), operation, fd, &request));
  }

  // epoll_wait counts in milliseconds, so a finer deadline needs epoll_pwait2 (Linux 5.11), or else
  // a ppoll on the epoll descriptor first.
  std::size_t collect(os::nanos deadline, std::size_t most) noexcept {
    const os::errno_keeper keeper;
    if (deadline != at_once && deadline != os::never) {
      const os::timeout left(deadline);
      if (has_pwait2_) {
        const long count = os::system_call(epoll_pwait2_number, epoll_.get(), ready_.data(), most,
                                           left.get(), nullptr, std::size_t{0});
        if (count >= 0 || count == -EINTR) {
          return static_cast<std::size_t>(std::max(count, 0L));
        }
        has_pwait2_ = false;
      }
      pollfd self{.fd = epoll_.get(), .events = POLLIN, .revents = 0};
      ::ppoll(&self, 1, left.get(), nullptr);
    }
    const int milliseconds = deadline == os::never ? -1 : 0;
    const int count =
        ::epoll_wait(epoll_.get(), ready_.data(), static_cast<int>(most), milliseconds);
    return static_cast<std::size_t>(std::max(count, 0));
  }

  os::descriptor epoll_{::epoll_create1(EPOLL_CLOEXEC), "gmpsched: epoll_create1"};
  os::doorbell doorbell_;
  bool has_pwait2_ = !os::valgrind::is_running();  // it warns of calls that it does not know
  std::array<epoll_event, batch> ready_{};
};

}  // namespace gmpsched::poller

#endif
