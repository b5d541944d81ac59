// A steal policy of your own, which robs whichever P has the most work.
#include <gmpsched/gmpsched.hpp>

#include <cstddef>
#include <cstdlib>
#include <iostream>
#include <string_view>

namespace gmp = gmpsched;

namespace {

// Each P has one of these, and calls it when it has run out of work.
struct richest {
  using axis = gmp::steal::axis;
  static constexpr std::string_view name = "richest";

  bool steal(auto& thief) {
    std::size_t victim = thief.id();
    for (std::size_t p = 0; p < thief.procs(); ++p) {
      if (thief.backlog(p) > thief.backlog(victim)) {
        victim = p;
      }
    }
    return victim != thief.id() && thief.take(victim, (thief.backlog(victim) + 1) / 2) > 0;
  }
};

// The program names no policy, so it runs unchanged on any scheduler.
long fibonacci(int n) {
  if (n < 2) {
    return n;
  }
  auto larger = gmp::async([n] { return fibonacci(n - 1); });
  const long smaller = fibonacci(n - 2);
  return larger.get() + smaller;
}

}  // namespace

int main() {
  gmp::scheduler<richest> scheduler({.procs = 4});
  const long result = scheduler.run([] { return fibonacci(22); });
  const auto stats = scheduler.stats();
  std::cout << "fibonacci(22) = " << result << ", from " << stats.spawned << " goroutines and "
            << stats.steals << " steals\n";
  return result == 17'711 ? EXIT_SUCCESS : EXIT_FAILURE;
}
