// Two policies of your own, checked for conformance and then compared with the defaults.
#include <gmpsched/conformance.hpp>
#include <gmpsched/lab.hpp>

#include <chrono>
#include <cstdlib>
#include <iostream>

#include "earliest_deadline.hpp"
#include "near_first.hpp"

namespace gmp = gmpsched;
using namespace std::chrono_literals;
using user_policies::earliest_deadline;
using user_policies::near_first;

namespace {

template <class Policy>
bool conforms() {
  const gmp::check_report report = gmp::check_policy<Policy>();
  std::cout << report;
  return report.passed();
}

}  // namespace

int main() {
  if (!conforms<earliest_deadline>() || !conforms<near_first>()) {
    return EXIT_FAILURE;
  }

  const gmp::lab::results found =
      gmp::lab::compare<gmp::sim::scheduler<>, gmp::sim::scheduler<earliest_deadline, near_first>>(
          {.procs = {2}, .repeats = 3},
          gmp::lab::requests{.count = 10'000, .load = 1.8, .longest = 2ms, .slack = 300us});
  for (const gmp::lab::row& run : found.rows) {
    std::cout << "simulated, seed " << run.seed << ": " << 100 * *run.measured("late_fraction")
              << "% late with " << run.policies.queue << " and " << run.policies.steal << '\n';
  }
}
