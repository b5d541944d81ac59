// A goroutine past its slice yields at its next call that may wait, or `safepoint()`.
#pragma once

#include <string_view>

#include "gmpsched/policy/preempt/concept.hpp"

namespace gmpsched::preempt {

struct cooperative {
  using axis = preempt::axis;
  static constexpr std::string_view name = "cooperative";
  static constexpr bool uses_signal = false;

  static action decide(const observation& seen) noexcept {
    if (seen.blocked) {
      return action::hand_off;
    }
    return seen.used >= seen.time_slice ? action::ask : action::leave;
  }
};

}  // namespace gmpsched::preempt
