// Prints a digest of the whole trace of the mix for each of a few seeds. It fails if a second run
// of a seed differs from the first, or if two seeds agree.
#include "simulation/mix.hpp"
#include "support/watchdog.hpp"

#include <functional>
#include <iostream>
#include <set>
#include <string>

namespace {

std::string trace_of(std::uint64_t seed) {
  gmp::sim::scheduler<> scheduler({.procs = 3}, {.seed = seed, .chaos = seed % 2 == 0});
  scheduler.start_trace();
  scheduler.run([&] { test::mix(scheduler); });
  std::ostringstream trace;
  scheduler.stop_trace(trace);
  return trace.str();
}

}  // namespace

int main() {
  test::arm_watchdog("printing schedules", std::chrono::minutes(5));
  std::set<std::string> seen;
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    const std::string trace = trace_of(seed);
    EXPECT(trace == trace_of(seed));
    EXPECT(seen.insert(trace).second);
    std::cout << seed << ' ' << trace.size() << ' ' << std::hash<std::string>()(trace) << '\n';
  }
  return test::finish_ledger();
}
