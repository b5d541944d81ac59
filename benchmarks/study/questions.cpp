#include "questions.hpp"

#include <gmpsched/lab.hpp>

#include <algorithm>
#include <array>
#include <chrono>
#include <limits>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "probes.hpp"

namespace lab = gmp::lab;
using namespace std::chrono_literals;

namespace study {
namespace {

constexpr std::size_t most_procs = 256;

lab::variant named(std::string name, lab::variant scheduler, gmp::options settings = {}) {
  scheduler.name = std::move(name);
  scheduler.options = std::move(settings);
  return scheduler;
}

lab::results compare(const setting& s, std::vector<std::size_t> procs,
                     const std::vector<lab::variant>& variants,
                     const std::vector<lab::workload>& workloads) {
  lab::plan plan = s.plan;
  plan.procs = std::move(procs);
  return lab::compare(plan, variants, workloads);
}

std::size_t sized(const setting& s, std::size_t count) {
  return s.quick ? std::max<std::size_t>(count / 20, 1) : count;
}

// That many Ps, or as many as have a core.
std::size_t up_to(const setting& s, std::size_t procs) {
  return s.simulated ? procs : std::min(procs, lab::cores());
}

// 1, 2, 4 and so on, ending with `most`.
std::vector<std::size_t> doubling(const setting& s, std::size_t most) {
  std::vector<std::size_t> procs;
  for (std::size_t count = 1; count < most; count *= s.quick ? 16 : 2) {
    procs.push_back(count);
  }
  procs.push_back(most);
  return procs;
}

// The same workload, with `tasks` for each P.
template <class Workload>
lab::workload per_proc(Workload workload) {
  return {std::string(Workload::name), [workload](lab::trial& current) {
            Workload grown = workload;
            grown.tasks *= current.procs();
            return grown(current);
          }};
}

lab::fork_join tree(const setting& s) { return {.leaves = sized(s, s.simulated ? 16'384 : 2048)}; }

// The ring overflows into the global queue, which is sharing of a kind. The mutex queue never does.
lab::results stealing(const setting& s) {
  return compare(s, {up_to(s, 8)},
                 {named("ring, no stealing", s.schedulers.no_stealing),
                  named("ring, stealing", s.schedulers.defaults),
                  named("mutex, no stealing", s.schedulers.mutex_no_stealing),
                  named("mutex, stealing", s.schedulers.mutex)},
                 {lab::workload(lab::uniform{}), lab::workload(lab::skewed{})});
}

lab::results queues(const setting& s) {
  return compare(
      s, doubling(s, up_to(s, most_procs)),
      {named("ring", s.schedulers.defaults), named("mutex", s.schedulers.mutex),
       named("chase_lev", s.schedulers.chase_lev), named("global", s.schedulers.global)},
      {per_proc(lab::uniform{.tasks = sized(s, 200), .work = 2us}), lab::workload(tree(s)),
       lab::workload(lab::pipeline{.stages = 64, .items = sized(s, 200), .work = 5us})});
}

// 60 tasks for each P put 192 on a hot one, which a ring holds.
lab::results victims(const setting& s) {
  return compare(
      s, doubling(s, up_to(s, most_procs)),
      {named("half", s.schedulers.defaults), named("one", s.schedulers.steal_one),
       named("two_choice", s.schedulers.two_choice), named("near_first", s.schedulers.near_first)},
      {per_proc(lab::skewed{.tasks = sized(s, 60), .work = 10us}), lab::workload(tree(s))});
}

// On one P, where no other can hide the effect. A variant's name ends with its slice in µs.
lab::results preemption(const setting& s) {
  std::vector<lab::variant> variants;
  for (const std::chrono::microseconds slice : {300us, 1000us, 3000us, 10'000us, 30'000us}) {
    const std::string suffix = " " + std::to_string(slice.count());
    const gmp::options settings{.time_slice = slice};
    variants.push_back(named("signal" + suffix, s.schedulers.defaults, settings));
    variants.push_back(named("cooperative" + suffix, s.schedulers.cooperative, settings));
  }
  variants.push_back(named("none", s.schedulers.no_preemption));
  const lab::requests polite{.count = sized(s, s.simulated ? 20'000 : 1000)};
  lab::requests rude = polite;
  rude.safepoint_every = rude.longest;
  const lab::requests batch{.count = 3,
                            .load = std::numeric_limits<double>::infinity(),
                            .shortest = s.quick ? 1ms : 40ms,
                            .longest = s.quick ? 1ms : 40ms};
  return compare(s, {1}, variants,
                 {{"safepoints", polite}, {"no safepoints", rude}, {"batch", batch}});
}

lab::results idling(const setting& s) {
  if (up_to(s, 2) < 2) {
    return {};
  }
  std::vector<lab::workload> workloads;
  for (const std::chrono::microseconds gap : {10us, 30us, 100us, 300us, 1000us}) {
    const auto count = static_cast<std::size_t>(100ms / gap);
    workloads.emplace_back("wake_ups", wake_ups{.count = sized(s, count), .mean_gap = gap});
  }
  return compare(s, {2},
                 {named("adaptive", s.schedulers.defaults),
                  named("sleeping", s.schedulers.defaults, {.spin = 0s}),
                  named("spinning", s.schedulers.defaults, {.spin = 10ms})},
                 workloads);
}

// Every simulated thread has a core, so there only too few Ps can hurt.
lab::results procs(const setting& s) {
  const double load = 0.7 * static_cast<double>(up_to(s, 16));
  const lab::requests server{
      .count = sized(s, static_cast<std::size_t>(1000 * load)), .load = load, .longest = 2ms};
  std::ostringstream name;
  name << "requests that need " << load << " cores";
  return compare(s, doubling(s, most_procs), {named("defaults", s.schedulers.defaults)},
                 {lab::workload(name.str(), server), lab::workload(tree(s)),
                  lab::workload(lab::blocking_calls{.calls = sized(s, 20)})});
}

// A workload's name is its load, as a percentage of the Ps.
lab::results deadlines(const setting& s) {
  const std::size_t count = up_to(s, 2);
  std::vector<lab::workload> workloads;
  for (const int percent : {60, 70, 80, 90, 95}) {
    workloads.emplace_back(std::to_string(percent),
                           lab::requests{.count = sized(s, s.simulated ? 20'000 : 1500),
                                         .load = percent / 100.0 * static_cast<double>(count),
                                         .longest = 2ms,
                                         .slack = 300us});
  }
  return compare(s, {count},
                 {named("ring", s.schedulers.defaults), named("chase_lev", s.schedulers.chase_lev),
                  named("earliest_deadline", s.schedulers.earliest_deadline)},
                 workloads);
}

// A simulation has no sockets.
lab::results pollers(const setting& s) {
  if (s.simulated) {
    return {};
  }
  const std::size_t most = std::min(sized(s, 4096), make_room_for_connections());
  std::vector<lab::workload> workloads;
  for (std::size_t connections = 1; connections <= most; connections *= 4) {
    workloads.emplace_back("round_trips",
                           round_trips{.count = sized(s, 500), .connections = connections});
  }
  const lab::variant& native = s.schedulers.defaults;
  return compare(s, {1},
                 {named(native.policies.poller, native), named("poll", real_scheduler_with_poll())},
                 workloads);
}

}  // namespace

std::span<const question> questions() {
  static constexpr std::array<question, 8> all{{
      {"stealing", stealing},
      {"queues", queues},
      {"victims", victims},
      {"preemption", preemption},
      {"idling", idling},
      {"procs", procs},
      {"deadlines", deadlines},
      {"pollers", pollers},
  }};
  return all;
}

}  // namespace study
