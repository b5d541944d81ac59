// Half from the busier of two random victims, which looks at two queues however many Ps there are.
#pragma once

#include <cstddef>
#include <string_view>

#include "gmpsched/policy/steal/concept.hpp"

namespace gmpsched::steal {

struct two_choice {
  using axis = steal::axis;
  static constexpr std::string_view name = "two_choice";

  static bool steal(auto& thief) noexcept {
    if (thief.procs() < 2) {
      return false;
    }
    const std::size_t first = other_than_self(thief);
    const std::size_t second = other_than_self(thief);
    const std::size_t victim = thief.backlog(first) >= thief.backlog(second) ? first : second;
    return thief.take(victim, (thief.backlog(victim) + 1) / 2) > 0;
  }

 private:
  static std::size_t other_than_self(auto& thief) noexcept {
    return (thief.id() + 1 + thief.random(thief.procs() - 1)) % thief.procs();
  }
};

}  // namespace gmpsched::steal
