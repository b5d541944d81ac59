// No stealing: work moves between Ps only through the global queue.
#pragma once

#include <string_view>

#include "gmpsched/policy/steal/concept.hpp"

namespace gmpsched::steal {

struct none {
  using axis = steal::axis;
  static constexpr std::string_view name = "none";
  static constexpr bool never_steals = true;

  static bool steal(auto& /*thief*/) noexcept { return false; }
};

}  // namespace gmpsched::steal
