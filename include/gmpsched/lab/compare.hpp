// Running workloads on several schedulers, in a way that favours none of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include "gmpsched/lab/results.hpp"
#include "gmpsched/lab/samples.hpp"
#include "gmpsched/lab/trial.hpp"
#include "gmpsched/lab/variant.hpp"

namespace gmpsched::lab {

struct plan {
  // 0 is the scheduler's own default.
  std::vector<std::size_t> procs{0};
  std::size_t repeats = 10;
  // Unrecorded runs of each real combination. A simulation has nothing to warm.
  std::size_t warm_ups = 1;
  // Fixes the order of the runs. Repeat `r` gives `seed + r` to its workloads and simulations.
  std::uint64_t seed = 1;
  // For a variant without its own. `procs` is overwritten in either.
  gmpsched::options options{};
  sim::costs costs{};
  // Called after each run, warm-ups included.
  std::function<void(std::size_t done, std::size_t total)> progress{};
};

namespace detail {

struct combination {
  const workload* work;
  const variant* scheduler;
  options settings;
};

// Throws for bad options, so that they do not end a comparison half-way.
inline std::vector<combination> combine(const plan& design, const std::vector<variant>& variants,
                                        const std::vector<workload>& workloads) {
  sched::require(design.repeats > 0, "gmpsched: repeats must be at least 1");
  sched::require(!design.procs.empty(), "gmpsched: procs must not be empty");
  sched::require(!variants.empty() && !workloads.empty(),
                 "gmpsched: a comparison needs a variant and a workload");
  std::vector<combination> all;
  for (const workload& work : workloads) {
    for (const variant& scheduler : variants) {
      sched::require(scheduler.run != nullptr, "gmpsched: a variant must come from variant_of");
      options settings = scheduler.options.value_or(design.options);
      for (const std::size_t procs : design.procs) {
        settings.procs = procs;
        sched::resolve(settings);
        all.push_back({.work = &work, .scheduler = &scheduler, .settings = settings});
      }
    }
  }
  return all;
}

// On a new scheduler, so that no run inherits another's threads and stacks.
inline row run_once(const plan& design, const combination& chosen, std::size_t repeat) {
  row run;
  run.workload = chosen.work->name();
  run.variant = chosen.scheduler->name;
  run.policies = chosen.scheduler->policies;
  run.simulated = chosen.scheduler->simulated;
  run.repeat = repeat;
  run.seed = design.seed + repeat;
  run.stats = chosen.scheduler->run(chosen.settings, {.seed = run.seed, .costs = design.costs},
                                    [&](const variant::stats_reader& read_stats) {
                                      trial current(run.seed, read_stats);
                                      run.procs = current.procs();
                                      run.measures = chosen.work->run(current);
                                      run.time = current.stop_timing();
                                    });
  return run;
}

}  // namespace detail

// Runs every workload on every variant with every number of Ps. Each repeat takes them all in a new
// random order, so that a machine which drifts does not favour one. A workload's exception ends it.
[[nodiscard]] inline results compare(const plan& design, const std::vector<variant>& variants,
                                     const std::vector<workload>& workloads) {
  const std::vector<detail::combination> all = detail::combine(design, variants, workloads);
  std::vector<const detail::combination*> warm_ups;
  for (const detail::combination& each : all) {
    warm_ups.insert(warm_ups.end(), each.scheduler->simulated ? 0 : design.warm_ups, &each);
  }

  results found;
  found.rows.resize(all.size() * design.repeats);
  std::size_t done = 0;
  const auto run = [&](const detail::combination& chosen, std::size_t repeat) {
    row result = detail::run_once(design, chosen, repeat);
    detail::check_measures(result.measures, found.environment);
    ++done;
    if (design.progress) {
      design.progress(done, warm_ups.size() + found.rows.size());
    }
    return result;
  };

  for (const detail::combination* const each : warm_ups) {
    run(*each, 0);
  }
  core::random_source random(design.seed);
  std::vector<std::size_t> indices(all.size());
  std::iota(indices.begin(), indices.end(), std::size_t{0});
  std::size_t order = 0;
  for (std::size_t repeat = 0; repeat < design.repeats; ++repeat) {
    detail::shuffle(indices, random);
    for (const std::size_t index : indices) {
      row& slot = found.rows[(repeat * all.size()) + index];
      slot = run(all[index], repeat);
      slot.order = order++;
    }
  }
  return found;
}

// The same, for schedulers that need no name or options of their own.
template <class... Schedulers, class... Workloads>
  requires(sizeof...(Schedulers) > 0 && sizeof...(Workloads) > 0)
[[nodiscard]] results compare(const plan& design, Workloads&&... workloads) {
  return compare(design, {variant_of<Schedulers>()...},
                 {workload(std::forward<Workloads>(workloads))...});
}

}  // namespace gmpsched::lab
