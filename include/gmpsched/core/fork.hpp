// What a forked child must not take over from its parent.
#pragma once

#include <atomic>

#include "gmpsched/core/helper_thread.hpp"
#include "gmpsched/core/runtime.hpp"
#include "gmpsched/os/fork.hpp"

namespace gmpsched::core {

// The one thread of a forked child is a plain thread, whatever it was in the parent.
inline void forget_threads() noexcept {
  set_current_worker(nullptr);
  helper_threads = 0;
}

[[gnu::visibility("default")]] inline unsigned process_generation() noexcept {
  return os::fork_generation<&forget_threads>();
}

// For an object that a child may go on using, although its locks and waiters are the parent's.
class fork_watch {
 public:
  // Calls `reset` once in each child, before any caller there returns. Outside the library.
  template <class Function>
  void on_first_use_in_child(Function reset) noexcept {
    const unsigned current = process_generation();
    if (ready_in_.load(std::memory_order_acquire) == current) [[likely]] {
      return;
    }
    if (claimed_in_.exchange(current, std::memory_order_relaxed) != current) {
      reset();
      ready_in_.store(current, std::memory_order_release);
    }
    for (unsigned attempt = 0; ready_in_.load(std::memory_order_acquire) != current; ++attempt) {
      os::platform::back_off(attempt);
    }
  }

 private:
  std::atomic<unsigned> claimed_in_{process_generation()};
  std::atomic<unsigned> ready_in_{process_generation()};
};

}  // namespace gmpsched::core
