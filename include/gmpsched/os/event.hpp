// What a thread sleeps on.
#pragma once

#include <linux/futex.h>

#include <atomic>
#include <cstdint>

#include "gmpsched/os/clock.hpp"
#include "gmpsched/os/syscall.hpp"

namespace gmpsched::os {

// One thread waits and any may notify. A notification is kept until a wait takes it. Both sides
// are safe in a signal handler.
class event {
 public:
  // The waiter may destroy the event once woken: the kernel is given only its address.
  [[gnu::noinline]] void notify() noexcept {
    if (state_.exchange(notified, std::memory_order_release) == sleeping) {
      system_call(SYS_futex, &state_, FUTEX_WAKE_PRIVATE, 1);
    }
  }

  // Returns false if the deadline came first.
  [[gnu::noinline]] bool wait_until(nanos deadline) noexcept {
    std::uint32_t expected = empty;
    if (state_.compare_exchange_strong(expected, sleeping, std::memory_order_relaxed)) {
      const timespec time = to_timespec(deadline > 0 ? deadline : 0);
      long result = 0;
      while (result != -ETIMEDOUT && state_.load(std::memory_order_relaxed) == sleeping) {
        result = system_call(SYS_futex, &state_, FUTEX_WAIT_BITSET_PRIVATE, sleeping,
                             deadline == never ? nullptr : &time, nullptr, FUTEX_BITSET_MATCH_ANY);
      }
    }
    return state_.exchange(empty, std::memory_order_acquire) == notified;
  }

 private:
  static constexpr std::uint32_t empty = 0;
  static constexpr std::uint32_t sleeping = 1;
  static constexpr std::uint32_t notified = 2;

  std::atomic<std::uint32_t> state_{empty};
};

}  // namespace gmpsched::os
