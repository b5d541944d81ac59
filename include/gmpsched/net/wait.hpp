// Waiting on anyone's descriptor. Both waits are level-triggered, and a hang-up or an error ends
// them too.
#pragma once

#include <system_error>

#include "gmpsched/net/error.hpp"
#include "gmpsched/net/pollable.hpp"

namespace gmpsched {
namespace net::detail {

// The poller gets a duplicate, since the descriptor may be there already, and its owner may close
// it without telling us.
inline void wait_on_descriptor(int fd, unsigned direction, std::error_code& error) {
  core::refuse_if_simulated();
  core::safepoint();
  core::throw_if_cancelled(core::current_worker());
  long result = os::check_ready(fd, poll_events(direction));
  if (result == -EAGAIN) {
    const auto copy = static_cast<int>(os::duplicate(fd));
    result = copy < 0 ? copy : pollable(os::descriptor(copy)).wait_until_ready(direction);
  }
  error.assign(static_cast<int>(-result), std::generic_category());
}

}  // namespace net::detail

inline void wait_readable(int fd, std::error_code& error) {
  net::detail::wait_on_descriptor(fd, core::readiness::readable, error);
}

inline void wait_writable(int fd, std::error_code& error) {
  net::detail::wait_on_descriptor(fd, core::readiness::writable, error);
}

inline void wait_readable(int fd) {
  net::detail::or_throw({"wait_readable"}, [fd](auto& error) { wait_readable(fd, error); });
}

inline void wait_writable(int fd) {
  net::detail::or_throw({"wait_writable"}, [fd](auto& error) { wait_writable(fd, error); });
}

}  // namespace gmpsched
