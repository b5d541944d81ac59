// A value with one writer at a time, which any thread may read.
#pragma once

#include <atomic>

#include "gmpsched/os/platform.hpp"

namespace gmpsched::core {

// The writer is the owner of a P or the holder of a lock, so an update is a plain load and store.
template <class T, class Platform = os::platform>
class gauge {
 public:
  constexpr gauge() noexcept : value_(T{}) {}
  constexpr explicit gauge(T initial) noexcept : value_(initial) {}

  [[nodiscard]] T get() const noexcept { return value_.load(std::memory_order_acquire); }
  void set(T value) noexcept { value_.store(value, std::memory_order_release); }
  void add(T amount) noexcept { set(value_.load(std::memory_order_relaxed) + amount); }
  void subtract(T amount) noexcept { set(value_.load(std::memory_order_relaxed) - amount); }

 private:
  typename Platform::template atomic<T> value_;
};

}  // namespace gmpsched::core
