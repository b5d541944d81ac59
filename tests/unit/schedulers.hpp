// All that needs a real scheduler, so that each is compiled once, in schedulers.cpp.
#pragma once

#include <gmpsched/conformance/report.hpp>
#include <gmpsched/sched/options.hpp>
#include <gmpsched/sched/statistics.hpp>

#include <cstddef>
#include <functional>

namespace unit {

// The other axes have their defaults.
template <class Policy>
struct with {
  static gmpsched::check_report check();
  static gmpsched::statistics run(const gmpsched::options& settings,
                                  const std::function<void()>& body);
};

// Without preemption or the end of a slice, so that only the count of turns decides what runs next,
// however busy the machine is.
template <class Policy>
gmpsched::statistics run_undisturbed(std::size_t procs, const std::function<void()>& body);

}  // namespace unit
