// How a plain thread, which has no poller, waits for a descriptor.
#pragma once

#include <poll.h>

#include <algorithm>
#include <array>
#include <optional>
#include <system_error>

#include "gmpsched/core/actor.hpp"
#include "gmpsched/os/clock.hpp"
#include "gmpsched/os/descriptor_calls.hpp"
#include "gmpsched/os/doorbell.hpp"

namespace gmpsched::net::detail {

// While it lives, the thread's waits also end when one of poll's `events` holds.
class descriptor_sleeper final : public core::thread_sleeper {
 public:
  descriptor_sleeper(core::actor& self, int fd, short events) noexcept
      : self_(self), watched_{.fd = fd, .events = events, .revents = 0} {
    try {
      doorbell_.emplace();
    } catch (const std::exception&) {
      // Ignored: a process that is out of descriptors can still use the sockets that it has.
    }
    self_.sleeper = this;
  }

  ~descriptor_sleeper() { self_.sleeper = nullptr; }

  core::outcome sleep_until(os::nanos deadline) noexcept override {
    constexpr os::nanos nap_without_doorbell = 5 * os::millisecond;
    const os::nanos until =
        doorbell_ ? deadline : std::min(deadline, os::now() + nap_without_doorbell);
    const pollfd bell{.fd = doorbell_ ? doorbell_->get() : -1, .events = POLLIN, .revents = 0};
    std::array set{watched_, bell};
    os::poll_until(set, until);
    return os::now() >= deadline ? core::outcome::expired : core::outcome::retry;
  }

  void interrupt() noexcept override {
    if (doorbell_) {
      doorbell_->ring();
    }
  }

 private:
  os::errno_keeper keeper_;
  core::actor& self_;
  pollfd watched_;
  std::optional<os::doorbell> doorbell_;
};

}  // namespace gmpsched::net::detail
