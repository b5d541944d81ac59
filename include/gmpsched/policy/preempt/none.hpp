// A goroutine keeps its P until it waits, yields, ends or enters `blocking`.
#pragma once

#include <string_view>

#include "gmpsched/policy/preempt/concept.hpp"

namespace gmpsched::preempt {

struct none {
  using axis = preempt::axis;
  static constexpr std::string_view name = "none";
  static constexpr bool uses_signal = false;

  static action decide(const observation& /*seen*/) noexcept { return action::leave; }
};

}  // namespace gmpsched::preempt
