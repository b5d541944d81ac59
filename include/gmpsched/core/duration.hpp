// From the user's durations to the scheduler's nanoseconds.
#pragma once

#include <chrono>
#include <ratio>
#include <type_traits>

#include "gmpsched/os/clock.hpp"

namespace gmpsched::core {

// Rounds up, and stays within 0 and `never`, so that any duration is valid. NaN counts as 0.
template <class Rep, class Period>
constexpr os::nanos to_nanos(std::chrono::duration<Rep, Period> length) noexcept {
  using unit = std::ratio_divide<Period, std::nano>;
  if (!(length.count() > 0)) {
    return 0;
  }
  if constexpr (std::is_integral_v<Rep> && unit::den == 1) {
    os::nanos product = 0;
    return __builtin_mul_overflow(length.count(), unit::num, &product) ? os::never : product;
  } else {
    const long double exact = std::chrono::duration<long double, std::nano>(length).count();
    if (exact >= static_cast<long double>(os::never)) {
      return os::never;
    }
    const auto whole = static_cast<os::nanos>(exact);
    return static_cast<long double>(whole) < exact ? whole + 1 : whole;
  }
}

}  // namespace gmpsched::core
