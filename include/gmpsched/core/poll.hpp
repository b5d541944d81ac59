// The policy-free interface to a scheduler's poller.
#pragma once

#include <system_error>

#include "gmpsched/core/wakeable.hpp"

namespace gmpsched::core {

namespace readiness {
inline constexpr unsigned readable = 1;
inline constexpr unsigned writable = 2;
// A hang-up, an error or urgent data: from now on a short read does not mean that nothing is left.
inline constexpr unsigned unusual = 4;
}  // namespace readiness

// The owner of a descriptor. Events are edges, which may be spurious: after one, it must use the
// descriptor until that would block, or remember that it has not.
class poll_listener {
 public:
  poll_listener() = default;
  poll_listener(const poll_listener&) = delete;
  poll_listener& operator=(const poll_listener&) = delete;

  // Called by whoever polls, as if inside the library. It claims the waits that the event ends.
  virtual void on_event(unsigned events, wake_list& woken) noexcept = 0;

 protected:
  ~poll_listener() = default;
};

// One descriptor's place in a registry.
struct poll_slot;

// Shared, because a socket may outlive its scheduler. All is called inside the library, and with no
// lock held that `on_event` takes.
class poll_registry {
 public:
  poll_registry() = default;
  poll_registry(const poll_registry&) = delete;
  poll_registry& operator=(const poll_registry&) = delete;

  // Before each wait: `readable` or `writable` must be reported once it is true.
  virtual void want(poll_slot& slot, unsigned events) noexcept = 0;
  // Before the descriptor is closed. On return the listener will not be called again.
  virtual void remove(poll_slot& slot) noexcept = 0;

 protected:
  ~poll_registry() = default;
};

struct poll_registration {
  poll_slot* slot = nullptr;  // null on an error
  std::errc error{};
};

}  // namespace gmpsched::core
