// Time as the scheduler counts it: nanoseconds on the monotonic clock.
#pragma once

#include <cstdint>
#include <ctime>
#include <limits>

namespace gmpsched::os {

using nanos = std::int64_t;

inline constexpr nanos microsecond = 1000;
inline constexpr nanos millisecond = 1000 * microsecond;
inline constexpr nanos second = 1000 * millisecond;
inline constexpr nanos never = std::numeric_limits<nanos>::max();

// `start + length`, stopping at `never`. `start` is not negative.
constexpr nanos later_by(nanos start, nanos length) noexcept {
  return length >= never - start ? never : start + length;
}

inline nanos read_clock(clockid_t clock) noexcept {
  timespec time{};
  ::clock_gettime(clock, &time);
  return (time.tv_sec * second) + time.tv_nsec;
}

#if defined(__APPLE__)
inline constexpr clockid_t monotonic_clock = CLOCK_MONOTONIC_RAW;  // the plain one has microseconds
#else
inline constexpr clockid_t monotonic_clock = CLOCK_MONOTONIC;
#endif

inline nanos now() noexcept { return read_clock(monotonic_clock); }

constexpr timespec to_timespec(nanos time) noexcept {
  return {.tv_sec = time / second, .tv_nsec = time % second};
}

// A deadline in the form that `ppoll` and its kind take: the time left, or null for none.
class timeout {
 public:
  explicit timeout(nanos deadline) noexcept : endless_(deadline == never) {
    if (!endless_ && deadline > 0) {
      const nanos left = deadline - now();
      left_ = to_timespec(left > 0 ? left : 0);
    }
  }

  [[nodiscard]] const timespec* get() const noexcept { return endless_ ? nullptr : &left_; }

 private:
  timespec left_{};
  bool endless_;
};

}  // namespace gmpsched::os
