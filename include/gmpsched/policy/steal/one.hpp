// The classic rule: one goroutine from a random victim.
#pragma once

#include <cstddef>
#include <string_view>

#include "gmpsched/policy/steal/concept.hpp"

namespace gmpsched::steal {

struct one {
  using axis = steal::axis;
  static constexpr std::string_view name = "one";

  static bool steal(auto& thief) noexcept {
    return from_random_victim(thief, [](std::size_t /*backlog*/) { return std::size_t{1}; });
  }
};

}  // namespace gmpsched::steal
