// Compiled once for each mistake, with -DPOLICIES=..., and once with none.
#include <gmpsched/gmpsched.hpp>

#include <string_view>

namespace gmp = gmpsched;

struct never_steals {
  using axis = gmp::steal::axis;
  static constexpr std::string_view name = "never_steals";
  bool steal(auto& /*thief*/) { return false; }
};

struct lacks_steal {
  using axis = gmp::steal::axis;
  static constexpr std::string_view name = "lacks_steal";
};

struct lacks_axis {
  static constexpr std::string_view name = "lacks_axis";
  bool steal(auto& /*thief*/) { return false; }
};

#ifndef POLICIES
#define POLICIES never_steals
#endif

int main() {
  gmp::scheduler<POLICIES> scheduler;
  return scheduler.run([] { return 0; });
}
