// A steal policy: near neighbours first.
#pragma once

#include <gmpsched/policy/steal/concept.hpp>

#include <bit>
#include <cstddef>
#include <string_view>

namespace user_policies {

// Sees the Ps as the leaves of a binary tree, like cores under their caches. It tries the other P
// of its pair, then the rest of its four, of its eight, and so on.
struct near_first {
  using axis = gmpsched::steal::axis;
  static constexpr std::string_view name = "near_first";

  static bool steal(auto& thief) {
    const std::size_t procs = thief.procs();
    for (std::size_t distance = 1; distance < std::bit_ceil(procs); ++distance) {
      const std::size_t victim = thief.id() ^ distance;
      const std::size_t backlog = victim < procs ? thief.backlog(victim) : 0;
      if (backlog > 0 && thief.take(victim, (backlog + 1) / 2) > 0) {
        return true;
      }
    }
    return false;
  }
};

}  // namespace user_policies
