// The lock for the library's own short critical sections.
#pragma once

#include <atomic>

#include "gmpsched/os/platform.hpp"

namespace gmpsched::core {

// A goroutine holds one only inside the library, where it cannot be preempted, and runs no user
// code and no allocation under it. So the holder always lets go soon.
template <class Platform>
class basic_spin_lock {
 public:
  basic_spin_lock() = default;
  basic_spin_lock(const basic_spin_lock&) = delete;
  basic_spin_lock& operator=(const basic_spin_lock&) = delete;

  // A waiter may see the effect of a critical section, return and destroy the object before the
  // holder has let go. Waiting here makes that safe.
  ~basic_spin_lock() {
    for (unsigned attempt = 0; held_.load(std::memory_order_acquire); ++attempt) {
      Platform::back_off(attempt);
    }
  }

  bool try_lock() noexcept { return !held_.exchange(true, std::memory_order_acquire); }

  void lock() noexcept {
    if (!try_lock()) [[unlikely]] {
      lock_contended();
    }
  }

  void unlock() noexcept { held_.store(false, std::memory_order_release); }

 private:
  [[gnu::noinline]] void lock_contended() noexcept {
    unsigned attempt = 0;
    do {
      Platform::back_off(attempt++);
    } while (!try_lock());
  }

  typename Platform::template atomic<bool> held_{false};
};

using spin_lock = basic_spin_lock<os::platform>;

}  // namespace gmpsched::core
