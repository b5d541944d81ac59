// A preemption policy over the range of what sysmon can see.
#pragma once

#include <chrono>
#include <memory>

#include "gmpsched/conformance/allocation.hpp"
#include "gmpsched/conformance/session.hpp"
#include "gmpsched/os/clock.hpp"
#include "gmpsched/policy/preempt/concept.hpp"

namespace gmpsched::conformance::detail {

template <class Policy>
void judge_decision(Policy& policy, const preempt::observation& seen) {
  const preempt::action action = policy.decide(seen);
  require(action <= preempt::action::hand_off, "action", "decide returned no named action");
  require(action != preempt::action::hand_off || seen.blocked, "hand_off",
          "it handed off a goroutine that is not blocked");
}

template <class Policy>
void judge_decisions(Policy& policy) {
  using std::chrono::nanoseconds;
  constexpr os::nanos day = 86'400 * os::second;
  for (const os::nanos slice : {os::nanos{1}, os::microsecond, 10 * os::millisecond, os::second}) {
    for (const os::nanos used :
         {os::nanos{0}, slice / 2, slice - 1, slice, slice + 1, 2 * slice, 100 * slice, day}) {
      for (const bool blocked : {false, true}) {
        judge_decision(policy, {nanoseconds(used), nanoseconds(slice), blocked});
      }
    }
  }
}

template <class Policy>
void check_preempt(session& checks) {
  checks.run("decisions",
             [](const check_options&) { judge_decisions(*std::make_unique<Policy>()); });
  checks.run_if_sound("use of the heap", [](const check_options&) {
    require_no_allocation(
        [] { return [policy = std::make_unique<Policy>()] { judge_decisions(*policy); }; });
  });
}

}  // namespace gmpsched::conformance::detail
