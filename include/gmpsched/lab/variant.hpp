// One of the schedulers that a comparison sets side by side.
#pragma once

#include <concepts>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "gmpsched/sched/options.hpp"
#include "gmpsched/sched/statistics.hpp"
#include "gmpsched/sim/settings.hpp"

namespace gmpsched::lab {

struct policy_names {
  std::string queue;
  std::string steal;
  std::string preempt;
  std::string poller;
};

// It hides the scheduler's type, so that each can be compiled once, in a file of its own.
struct variant {
  using stats_reader = std::function<statistics()>;
  using body = std::function<void(const stats_reader&)>;

  std::string name;
  std::optional<gmpsched::options> options;  // in place of the plan's
  policy_names policies;
  bool simulated = false;
  // Runs the body on a new scheduler, and returns that scheduler's last statistics.
  statistics (*run)(const gmpsched::options&, const sim::settings&, const body&) = nullptr;
};

namespace detail {

template <class Scheduler>
concept simulated = std::constructible_from<Scheduler, options, sim::settings>;

template <class Scheduler>
statistics run_on_new(const options& settings, const sim::settings& simulation,
                      const variant::body& body) {
  Scheduler scheduler = [&] {
    if constexpr (simulated<Scheduler>) {
      return Scheduler(settings, simulation);
    } else {
      return Scheduler(settings);
    }
  }();
  scheduler.run([&] { body([&] { return scheduler.stats(); }); });
  return scheduler.stats();
}

}  // namespace detail

template <class Scheduler>
[[nodiscard]] variant variant_of(std::string name = {}, std::optional<options> settings = {}) {
  variant made;
  made.name = std::move(name);
  made.options = std::move(settings);
  made.policies = {.queue = std::string(Scheduler::queue_policy::name),
                   .steal = std::string(Scheduler::steal_policy::name),
                   .preempt = std::string(Scheduler::preempt_policy::name),
                   .poller = std::string(Scheduler::poller_policy::name)};
  made.simulated = detail::simulated<Scheduler>;
  made.run = &detail::run_on_new<Scheduler>;
  return made;
}

}  // namespace gmpsched::lab
