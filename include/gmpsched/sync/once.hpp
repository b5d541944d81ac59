// Running something exactly once.
#pragma once

#include <atomic>
#include <concepts>
#include <mutex>
#include <utility>

#include "gmpsched/sync/mutex.hpp"

namespace gmpsched {

class once {
 public:
  // Other callers wait until it has returned. If it throws, the next caller tries.
  template <std::invocable Function>
  void call(Function&& function) {
    if (done_.load(std::memory_order_acquire)) [[likely]] {
      return;
    }
    const std::lock_guard lock(mutex_);
    if (!done_.load(std::memory_order_relaxed)) {
      std::forward<Function>(function)();
      done_.store(true, std::memory_order_release);
    }
  }

 private:
  std::atomic<bool> done_{false};
  mutex mutex_;
};

}  // namespace gmpsched
