// The clock that sleeps and timeouts go by.
#pragma once

#include <algorithm>
#include <chrono>
#include <type_traits>

#include "gmpsched/core/duration.hpp"
#include "gmpsched/core/runtime.hpp"

namespace gmpsched {

struct clock {
  using duration = std::chrono::nanoseconds;
  using rep = duration::rep;
  using period = duration::period;
  using time_point = std::chrono::time_point<clock>;
  static constexpr bool is_steady = true;

  static time_point now() noexcept { return time_point(duration(core::now())); }
};

namespace detail {

template <class Rep, class Period>
os::nanos deadline_after(std::chrono::duration<Rep, Period> length) noexcept {
  return os::later_by(core::now(), core::to_nanos(length));
}

// Never `never`: the longest sleep or timer is still not a deadlock.
inline os::nanos timer_deadline(os::nanos length) noexcept {
  return std::min(os::later_by(core::now(), length), os::never - 1);
}

// In floating point, which no time point can overflow.
template <class Clock, class Duration>
os::nanos time_until(std::chrono::time_point<Clock, Duration> time) {
  using exact = std::chrono::duration<long double, std::nano>;
  return core::to_nanos(exact(time.time_since_epoch()) - exact(Clock::now().time_since_epoch()));
}

template <class Clock, class Duration>
os::nanos deadline_at(std::chrono::time_point<Clock, Duration> time) {
  if constexpr (std::is_same_v<Clock, clock>) {
    return core::to_nanos(time.time_since_epoch());
  } else {
    const os::nanos left = time_until(time);  // first, so that the deadline is never early
    return os::later_by(core::now(), left);
  }
}

}  // namespace detail
}  // namespace gmpsched
