// The workloads under Google Benchmark, on the defaults and with one policy changed at a time.
// Benchmarks are named WORKLOAD/POLICY/procs:N. The counter is the figure to read.
#include <gmpsched/gmpsched.hpp>

#include <benchmark/benchmark.h>

#include <cstddef>
#include <cstdlib>
#include <string>
#include <string_view>
#include <type_traits>

#include "workloads.hpp"

namespace gmp = gmpsched;
using benchmarks::needs;
using benchmarks::workload;

namespace {

// Google Benchmark repeats a run until its time is steady, so each can be short.
constexpr double scale = 0.1;

template <class Scheduler>
void measure(benchmark::State& state, const workload& chosen) {
  double total = 0;
  for ([[maybe_unused]] auto iteration : state) {
    // A new scheduler each time, so that no run inherits the last one's warm pools.
    Scheduler scheduler({.procs = static_cast<std::size_t>(state.range(0))});
    total += scheduler.run([&] { return chosen.run(scale); });
  }
  state.counters[std::string(chosen.unit)] = {total, benchmark::Counter::kAvgIterations};
}

template <class Policy>
constexpr bool disables_signals =
    std::is_same_v<Policy, gmp::preempt::cooperative> || std::is_same_v<Policy, gmp::preempt::none>;

template <class... Policies>
void add(const workload& chosen, std::string_view label) {
  constexpr bool interrupts_loops = !(disables_signals<Policies> || ...);
  const bool can_run =
      chosen.need == needs::nothing || (chosen.need == needs::preemption && interrupts_loops);
  if (!can_run) {
    return;
  }
  const std::string name = std::string(chosen.name) + '/' + std::string(label);
  benchmark::RegisterBenchmark(name.c_str(), measure<gmp::scheduler<Policies...>>, chosen)
      ->ArgName("procs")
      ->Arg(1)
      ->Arg(2)
      ->UseRealTime()
      ->MeasureProcessCPUTime()
      ->Unit(benchmark::kMillisecond);
}

}  // namespace

int main(int argc, char** argv) {
  for (const workload& each : benchmarks::workloads()) {
    add<>(each, "default");
    add<gmp::queue::mutex>(each, "queue::mutex");
    add<gmp::queue::chase_lev>(each, "queue::chase_lev");
    add<gmp::queue::global>(each, "queue::global");
    add<gmp::steal::one>(each, "steal::one");
    add<gmp::steal::two_choice>(each, "steal::two_choice");
    add<gmp::steal::none>(each, "steal::none");
    add<gmp::preempt::cooperative>(each, "preempt::cooperative");
    add<gmp::preempt::none>(each, "preempt::none");
    add<gmp::poller::poll>(each, "poller::poll");
  }

  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) {
    return EXIT_FAILURE;
  }
  const std::size_t benchmarks_run = benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return benchmarks_run > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
