// Looks for bugs in the scheduler: every primitive, under many schedules and a few policies.
//
// Usage: simulated_mix SEEDS
#include "simulation/mix.hpp"
#include "support/watchdog.hpp"

#include <array>
#include <iostream>
#include <string>

namespace test {
namespace {

template <class... Policies>
bool survives(std::string_view name, std::uint64_t seeds) {
  const std::array<gmp::options, 3> settings{{
      {.procs = 1, .time_slice = 200us},
      {.procs = 2, .max_threads = 10, .time_slice = 2ms, .spin = 0us},
      {.procs = 5},
  }};
  for (const gmp::options& options : settings) {
    const std::string label = std::string(name) + ", procs " + std::to_string(options.procs);
    std::uint64_t seed = 0;
    const auto checked_mix = [&](gmp::sim::scheduler<Policies...>& scheduler) {
      arm_watchdog(label + ", seed " + std::to_string(seed++), 60s);
      mix(scheduler);
      if (const ledger result = take_ledger(); !result.failures.empty()) {
        throw std::runtime_error(result.failures.front());
      }
    };
    if (const auto failure = gmp::sim::explore<Policies...>(seeds, checked_mix, options)) {
      std::cerr << label << ", seed " << failure->seed << ": " << failure->what << '\n';
      return false;
    }
    std::cout << label << ": " << seed << " seeds passed" << std::endl;
  }
  return true;
}

}  // namespace
}  // namespace test

int main(int argc, char** argv) {
  using namespace gmpsched;
  if (argc != 2) {
    std::cerr << "Usage: simulated_mix SEEDS\n";
    return 2;
  }
  test::name_crashes();
  const std::uint64_t seeds = std::stoull(argv[1]);
  const std::array results{
      test::survives<>("defaults", seeds),
      test::survives<queue::ring<4>, steal::one, preempt::cooperative>("small ring", seeds),
      test::survives<queue::chase_lev, steal::two_choice>("chase_lev", seeds),
      test::survives<queue::mutex, steal::none, preempt::none>("mutex", seeds),
  };
  return std::ranges::count(results, false) == 0 ? 0 : 1;
}
