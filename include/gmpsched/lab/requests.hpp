// The standard server workload: requests with heavy-tailed service times, arriving at a fixed rate.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "gmpsched/lab/samples.hpp"
#include "gmpsched/lab/trial.hpp"
#include "gmpsched/lab/workloads.hpp"
#include "gmpsched/sim/work.hpp"
#include "gmpsched/task/go.hpp"
#include "gmpsched/task/scope.hpp"
#include "gmpsched/time/sleep.hpp"

namespace gmpsched::lab {

// Each request is a goroutine, whose `hint` is its deadline. Times count from when it was due, so
// a scheduler that holds up the goroutine which starts them is charged for that too.
struct requests {
  static constexpr std::string_view name = "requests";
  using duration = std::chrono::nanoseconds;

  measures operator()(trial& current) const {
    check();
    const std::vector<duration> services = service_times(current.seed());
    std::chrono::duration<double> mean_service{};
    for (const duration service : services) {
      mean_service += std::chrono::duration<double>(service) / count;
    }
    std::vector<outcome> outcomes(count);
    std::vector<double> global_queue;

    current.restart_timing();
    const clock::time_point start = clock::now();
    scope server;
    for (std::size_t i = 0; i < count; ++i) {
      const clock::time_point due = start + std::chrono::round<duration>(mean_service * i / load);
      sleep_until(due);
      if (i % 64 == 0) {  // a snapshot takes time, in proportion to the Ps
        global_queue.push_back(static_cast<double>(current.stats().global_queue));
      }
      server.go({.hint = deadline(due, services[i]).time_since_epoch().count()},
                [&, i, due] { outcomes[i] = serve(due, services[i]); });
    }
    server.wait();

    measures found = detail::throughput(current, count, mean_service);
    summarise(outcomes, found);
    found.push_back({"global_queue_mean", mean(global_queue)});
    return found;
  }

  std::size_t count = 2000;
  // How many cores the requests keep busy, which sets their rate. With infinity, all come at once.
  double load = 0.7;
  // Service times follow a Pareto distribution, cut off at `longest`.
  duration shortest = std::chrono::microseconds(50);
  duration longest = std::chrono::milliseconds(50);
  double shape = 1.1;
  // The computing between two safepoints.
  duration safepoint_every = std::chrono::microseconds(100);
  // A request may wait this long in all, plus this multiple of its service time, before it is late.
  duration slack = std::chrono::milliseconds(1);
  double slack_per_service = 4;

 private:
  struct outcome {
    double delay = 0;
    double latency = 0;
    bool late = false;
  };

  void check() const {
    sched::require(load > 0 && shape > 0, "gmpsched: load and shape must be positive");
    sched::require(shortest.count() > 0 && shortest <= longest,
                   "gmpsched: shortest must be positive, and at most longest");
    sched::require(safepoint_every.count() > 0, "gmpsched: safepoint_every must be positive");
  }

  // Evenly spaced quantiles in a random order. Independent draws from so heavy a tail would give
  // each repeat a different load.
  [[nodiscard]] std::vector<duration> service_times(std::uint64_t seed) const {
    const double cut_off = std::pow(to_seconds(shortest) / to_seconds(longest), shape);
    std::vector<duration> times(count);
    for (std::size_t i = 0; i < count; ++i) {
      const double rank = (static_cast<double>(i) + 0.5) / static_cast<double>(count);
      times[i] =
          std::chrono::round<duration>(shortest * std::pow(1 - (rank * (1 - cut_off)), -1 / shape));
    }
    core::random_source random(seed);
    detail::shuffle(times, random);
    return times;
  }

  [[nodiscard]] clock::time_point deadline(clock::time_point due, duration service) const {
    return due + slack + std::chrono::round<duration>(service * (1 + slack_per_service));
  }

  [[nodiscard]] outcome serve(clock::time_point due, duration service) const {
    const clock::time_point began = clock::now();
    duration left = service;
    for (; left > safepoint_every; left -= safepoint_every) {
      sim::work(safepoint_every);
      safepoint();
    }
    sim::work(left);
    const clock::time_point ended = clock::now();
    return {.delay = to_seconds(began - due),
            .latency = to_seconds(ended - due),
            .late = ended > deadline(due, service)};
  }

  static void summarise(const std::vector<outcome>& outcomes, measures& found) {
    std::vector<double> delays;
    std::vector<double> latencies;
    std::vector<double> late;
    for (const outcome& each : outcomes) {
      delays.push_back(each.delay);
      latencies.push_back(each.latency);
      late.push_back(each.late ? 1 : 0);
    }
    found.insert(found.end(), {{"delay_mean_seconds", mean(delays)},
                               {"delay_p99_seconds", quantile(delays, 0.99)},
                               {"latency_p50_seconds", quantile(latencies, 0.5)},
                               {"latency_p99_seconds", quantile(latencies, 0.99)},
                               {"late_fraction", mean(late)}});
  }
};

}  // namespace gmpsched::lab
