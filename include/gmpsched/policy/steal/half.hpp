// Go's rule: half of a random victim's goroutines, so that one steal evens the two out.
#pragma once

#include <cstddef>
#include <string_view>

#include "gmpsched/policy/steal/concept.hpp"

namespace gmpsched::steal {

struct half {
  using axis = steal::axis;
  static constexpr std::string_view name = "half";

  static bool steal(auto& thief) noexcept {
    return from_random_victim(thief, [](std::size_t backlog) { return (backlog + 1) / 2; });
  }
};

}  // namespace gmpsched::steal
