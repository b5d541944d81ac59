// Running one program under many schedules.
#pragma once

#include <concepts>
#include <cstdint>
#include <exception>
#include <optional>
#include <stdexcept>
#include <string>

#include "gmpsched/sim/scheduler.hpp"

namespace gmpsched::sim {

struct failure {
  std::uint64_t seed;
  std::string what;
  std::exception_ptr error;
};

// Runs `test` as the main goroutine, under the schedule that `explore` gives that seed, and lets
// its exception through. A result of `false` becomes an exception.
template <class... Policies, std::invocable Test>
void replay(std::uint64_t seed, const Test& test, const options& scheduler_options = {}) {
  scheduler<Policies...> simulation(scheduler_options, {.seed = seed, .chaos = true});
  if constexpr (std::same_as<std::invoke_result_t<Test>, bool>) {
    if (!simulation.run(test)) {
      throw std::runtime_error("the test returned false");
    }
  } else {
    simulation.run(test);
  }
}

// Tries the seeds from 0 up to `seeds`, and returns the first under which `test` throws, deadlocks
// or returns false.
template <class... Policies, std::invocable Test>
[[nodiscard]] std::optional<failure> explore(std::uint64_t seeds, const Test& test,
                                             const options& scheduler_options = {}) {
  {
    const scheduler<Policies...> checks_options(scheduler_options);
  }
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    try {
      replay<Policies...>(seed, test, scheduler_options);
    } catch (const std::exception& error) {
      return failure{.seed = seed, .what = error.what(), .error = std::current_exception()};
    } catch (...) {
      return failure{
          .seed = seed, .what = "(not a std::exception)", .error = std::current_exception()};
    }
  }
  return std::nullopt;
}

}  // namespace gmpsched::sim
