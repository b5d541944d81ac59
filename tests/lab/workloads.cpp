// The standard workloads do what they say. Every time that is checked here is virtual.
#include "lab/schedulers.hpp"
#include "support/catch.hpp"

#include <chrono>
#include <cmath>
#include <cstddef>
#include <stdexcept>
#include <utility>
#include <vector>

using namespace std::chrono_literals;
using lab_test::simulated;
using lab_test::simulated_without_sharing;

namespace {

// Where scheduling is free, times are what arithmetic says.
template <class Workload>
lab::row run_free(const lab::variant& scheduler, std::size_t procs, Workload work) {
  const lab::plan plan{.procs = {procs}, .repeats = 1, .costs = gmp::sim::costs::none()};
  return lab::compare(plan, {scheduler}, {lab::workload(std::move(work))}).rows[0];
}

long milliseconds(std::chrono::nanoseconds time) {
  return std::lround(lab::to_seconds(time) * 1e3);
}

}  // namespace

TEST_CASE("each workload starts its goroutines on both kinds of scheduler", "[lab]") {
  // With the goroutines that it starts in all, and those that it starts for each P.
  struct expectation {
    lab::workload work;
    std::size_t goroutines;
    std::size_t for_each_p;
  };
  const std::vector<expectation> expectations{
      {lab::workload(lab::uniform{.tasks = 101, .work = 1us}), 101, 1},
      {lab::workload(lab::skewed{.tasks = 101, .work = 1us}), 101, 1},
      {lab::workload(lab::fork_join{.leaves = 37, .work = 1us}), 36, 0},
      {lab::workload(lab::pipeline{.stages = 5, .items = 20, .work = 1us}), 6, 0},
      {lab::workload(lab::blocking_calls{.goroutines = 7, .calls = 2}), 7, 0},
      {lab::workload(lab::requests{.count = 30, .longest = 1ms}), 30, 0}};
  for (const expectation& expected : expectations) {
    const lab::plan plan{.procs = {1, 3}, .repeats = 1, .warm_ups = 0};
    for (const lab::row& run : lab_test::compare_real_and_simulated(plan, expected.work).rows) {
      INFO(run.workload << " on " << run.procs << (run.simulated ? " simulated" : " real"));
      CHECK(!run.workload.empty());
      CHECK(run.stats.spawned == 1 + expected.goroutines + (expected.for_each_p * run.procs));
      CHECK(run.measured("speed_up") > 0.0);
    }
  }
}

TEST_CASE("on_each_proc gives each call a P of its own, even without stealing", "[lab]") {
  for (const std::size_t procs : {1U, 2U, 7U, 64U}) {
    std::vector<int> calls(procs);
    const auto work = [&](lab::trial& current) {
      lab::on_each_proc(current, [&](std::size_t p) {
        ++calls[p];
        gmp::sim::work(5ms);
      });
    };
    const lab::results found = lab::compare({.procs = {procs}, .repeats = 3},
                                            {simulated_without_sharing()}, {lab::workload(work)});
    CHECK(calls == std::vector<int>(procs, 3));
    for (const lab::row& run : found.rows) {
      CHECK(milliseconds(run.time.elapsed) == 5);
    }
  }
}

TEST_CASE("tasks start where the workload says, and stealing spreads them", "[lab]") {
  const lab::uniform even{.tasks = 1000, .work = 40us};
  CHECK(milliseconds(run_free(simulated_without_sharing(), 8, even).time.elapsed) == 5);
  const lab::skewed uneven{.tasks = 1000, .work = 40us};
  CHECK(milliseconds(run_free(simulated_without_sharing(), 8, uneven).time.elapsed) == 16);
  CHECK(milliseconds(run_free(simulated(), 8, uneven).time.elapsed) == 5);
}

TEST_CASE("the batches take the time that their shape implies", "[lab]") {
  const auto time_of = [](std::size_t procs, auto work) {
    return milliseconds(run_free(simulated(), procs, work).time.elapsed);
  };
  CHECK(time_of(1, lab::fork_join{.leaves = 100, .work = 1ms}) == 100);
  CHECK(time_of(1, lab::pipeline{.stages = 4, .items = 10, .work = 1ms}) == 40);
  CHECK(time_of(8, lab::pipeline{.stages = 4, .items = 10, .work = 1ms}) == 13);
  CHECK(time_of(4, lab::blocking_calls{.goroutines = 4, .calls = 3, .work = 1ms, .call = 5ms}) ==
        18);
}

TEST_CASE("a request's latency counts from when it was due", "[lab]") {
  // One is due each 100 µs and takes 200, so the last of 10 ends at 2 ms, 1.1 ms after it was due.
  const lab::row run = run_free(
      simulated(), 1, lab::requests{.count = 10, .load = 2, .shortest = 200us, .longest = 200us});
  CHECK(std::lround(*run.measured("delay_mean_seconds") * 1e5) == 45);
  CHECK(run.measured("latency_p99_seconds") >= 1.1e-3);
}

TEST_CASE("requests offer the load that was asked for, with a heavy tail", "[lab]") {
  const lab::row run = run_free(simulated(), 16, lab::requests{.load = 0.5, .longest = 10ms});
  CHECK(std::lround(*run.measured("speed_up") * 10) == 5);
  CHECK(*run.measured("latency_p99_seconds") > 20 * *run.measured("latency_p50_seconds"));
  CHECK(run.measured("late_fraction") == 0.0);
}

TEST_CASE("workloads refuse parameters that make no sense", "[lab]") {
  const auto refuses = [](auto work) {
    CHECK_THROWS_AS(run_free(simulated(), 2, work), std::invalid_argument);
  };
  refuses(lab::skewed{.hot_tasks = 1.5});
  refuses(lab::skewed{.hot_procs = -1});
  refuses(lab::requests{.load = 0});
  refuses(lab::requests{.shortest = 1s});
  refuses(lab::requests{.safepoint_every = 0s});
}

TEST_CASE("quantiles are samples", "[lab]") {
  CHECK(lab::quantile({4, 1, 3, 2}, 0) == 1);
  CHECK(lab::quantile({4, 1, 3, 2}, 0.5) == 2);
  CHECK(lab::quantile({4, 1, 3, 2}, 0.99) == 4);
  CHECK(std::isnan(lab::quantile({}, 0.5)));
  CHECK(std::isnan(lab::mean({})));
}
