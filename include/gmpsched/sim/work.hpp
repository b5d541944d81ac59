// Using time, in a way that means the same on a real scheduler and a simulated one.
#pragma once

#include <algorithm>
#include <chrono>
#include <utility>

#include "gmpsched/core/duration.hpp"
#include "gmpsched/core/signal_filters.hpp"
#include "gmpsched/sim/platform.hpp"

namespace gmpsched::sim {
namespace detail {

// A long gap between two readings is time that the thread did not have, and does not count.
inline void really_work(os::nanos length) noexcept {
  constexpr os::nanos longest_gap = 10 * os::microsecond;
  for (os::nanos last = os::now(); length > 0;) {
    const os::nanos now = os::now();
    length -= std::min(now - std::exchange(last, now), longest_gap);
  }
}

inline void simulate_work(world& w, os::nanos length) noexcept {
  const os::unobserved hidden;
  virtual_thread& self = w.self();
  while (length > 0) {
    if (self.signal_at <= self.cpu_time) {
      self.signal_at = os::never;
      core::interrupt_goroutine(core::current_worker());
    }
    const os::nanos before = self.cpu_time;
    self.in_work = true;
    w.compute(std::clamp<os::nanos>(self.signal_at - before, 0, length));
    self.in_work = false;
    length -= self.cpu_time - before;
  }
}

}  // namespace detail

// Computes for that much CPU time. It has no safepoint, but can be preempted by the signal.
template <class Rep, class Period>
void work(std::chrono::duration<Rep, Period> length) noexcept {
  if (world* const w = driven_world) {
    detail::simulate_work(*w, core::to_nanos(length));
  } else {
    detail::really_work(core::to_nanos(length));
  }
}

// Blocks the thread for that long and then oversleeps, like a system call. Put it inside `blocking`
// to declare it.
template <class Rep, class Period>
void syscall(std::chrono::duration<Rep, Period> length) noexcept {
  if (driven_world != nullptr) {
    const os::unobserved hidden;
    platform::sleep_for(core::to_nanos(length));
  } else {
    os::platform::sleep_for(core::to_nanos(length));
  }
}

}  // namespace gmpsched::sim
