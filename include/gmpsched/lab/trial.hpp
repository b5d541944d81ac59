// A workload, and what it is given for one run.
#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ctime>
#include <functional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "gmpsched/lab/variant.hpp"
#include "gmpsched/sim/world.hpp"
#include "gmpsched/time/clock.hpp"

namespace gmpsched::lab {

struct measure {
  std::string name;
  double value;
};

// What a workload may return. Each name becomes a column.
using measures = std::vector<measure>;

[[nodiscard]] constexpr double to_seconds(std::chrono::duration<double> length) noexcept {
  return length.count();
}

struct timing {
  std::chrono::nanoseconds elapsed{};  // on `clock`
  std::chrono::nanoseconds cpu{};      // of the whole process, or of all the simulated threads
};

class trial {
 public:
  trial(std::uint64_t seed, variant::stats_reader read_stats)
      : seed_(seed), read_stats_(std::move(read_stats)), procs_(stats().procs) {}

  [[nodiscard]] std::size_t procs() const noexcept { return procs_; }
  // For the workload's own random numbers. Within a repeat, every variant gets the same.
  [[nodiscard]] std::uint64_t seed() const noexcept { return seed_; }
  [[nodiscard]] statistics stats() const { return read_stats_(); }

  // These leave setting up and clearing away out of the times, though not out of the statistics.
  void restart_timing() noexcept {
    start_ = read_clocks();
    stopped_ = false;
  }

  timing stop_timing() noexcept {
    if (!std::exchange(stopped_, true)) {
      end_ = read_clocks();
    }
    return {.elapsed = end_.elapsed - start_.elapsed, .cpu = end_.cpu - start_.cpu};
  }

 private:
  static timing read_clocks() noexcept {
    const sim::world* const world = sim::driven_world;
    const os::nanos cpu =
        world != nullptr ? world->cpu_time() : os::read_clock(CLOCK_PROCESS_CPUTIME_ID);
    return {.elapsed = clock::now().time_since_epoch(), .cpu = std::chrono::nanoseconds(cpu)};
  }

  std::uint64_t seed_;
  variant::stats_reader read_stats_;
  std::size_t procs_;
  timing start_ = read_clocks();
  timing end_;
  bool stopped_ = false;
};

template <class Function>
concept workload_function = std::invocable<Function&, trial&> || std::invocable<Function&>;

// A function that runs as the main goroutine, with the name that its rows get.
class workload {
 public:
  template <workload_function Function>
  workload(std::string name, Function function)
      : name_(std::move(name)), run_([function = std::move(function)](trial& current) mutable {
          if constexpr (std::invocable<Function&, trial&>) {
            return call(function, current);
          } else {
            return call(function);
          }
        }) {}

  template <workload_function Function>
  explicit workload(Function function) : workload(name_of<Function>(), std::move(function)) {}

  [[nodiscard]] const std::string& name() const noexcept { return name_; }
  [[nodiscard]] measures run(trial& current) const { return run_(current); }

 private:
  template <class Function>
  static std::string name_of() {
    if constexpr (requires { std::string(Function::name); }) {
      return std::string(Function::name);
    } else {
      return {};
    }
  }

  // Any other kind of result is dropped, so that an existing function can serve as it is.
  template <class Function, class... Arguments>
  static measures call(Function& function, Arguments&... arguments) {
    if constexpr (std::convertible_to<std::invoke_result_t<Function&, Arguments&...>, measures>) {
      return function(arguments...);
    } else {
      static_cast<void>(function(arguments...));
      return {};
    }
  }

  std::string name_;
  std::function<measures(trial&)> run_;
};

}  // namespace gmpsched::lab
