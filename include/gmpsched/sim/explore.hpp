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

// A test may take the scheduler, for its statistics, a trace or `set_procs`.
template <class Test, class Scheduler>
concept test_for = std::invocable<const Test&> || std::invocable<const Test&, Scheduler&>;

// Runs `test` as the main goroutine, under the schedule that `explore` gives that seed, and lets
// its exception through. A result of `false` becomes an exception.
template <class... Policies, test_for<scheduler<Policies...>> Test>
void replay(std::uint64_t seed, const Test& test, const options& scheduler_options = {}) {
  scheduler<Policies...> simulation(scheduler_options, {.seed = seed, .chaos = true});
  const auto body = [&] {
    if constexpr (std::invocable<const Test&>) {
      return test();
    } else {
      return test(simulation);
    }
  };
  if constexpr (std::same_as<decltype(body()), bool>) {
    if (!simulation.run(body)) {
      throw std::runtime_error("the test returned false");
    }
  } else {
    simulation.run(body);
  }
}

// Tries the seeds from 0 up to `seeds`, and returns the first under which `test` throws, deadlocks
// or returns false.
template <class... Policies, test_for<scheduler<Policies...>> Test>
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
