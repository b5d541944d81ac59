// No goroutine keeps a P past its slice, even in a loop that calls nothing.
#pragma once

#include <string_view>

#include "gmpsched/policy/preempt/concept.hpp"

namespace gmpsched::preempt {

struct signal {
  using axis = preempt::axis;
  static constexpr std::string_view name = "signal";
  static constexpr bool uses_signal = true;

  static action decide(const observation& seen) noexcept {
    if (seen.blocked) {
      return action::hand_off;
    }
    return seen.used >= seen.time_slice ? action::interrupt : action::leave;
  }
};

}  // namespace gmpsched::preempt
