// Runs a scenario on the chosen policies, then reports its EXPECTs to Catch2 from the test's own
// thread. A scenario that checks nothing fails.
//
// Tags say where a test runs:
//   [suite]          under the defaults and a set of combinations that covers every pair of
//   policies [short]          under every combination [signal]         only with preempt::signal
//   [preemption]     only with preempt::signal or preempt::cooperative
//   [no-preemption]  only with preempt::none
//   [stealing]       only where an idle P can get at a busy P's goroutines
//   [defaults], [long], [process]  only under the defaults
//   [native]         not under an emulator
//   [no-tsan]        not under ThreadSanitizer, for a reason given beside the test
#pragma once

#include "support/catch.hpp"
#include "support/helpers.hpp"
#include "support/runner.hpp"

#include <cstddef>
#include <functional>

namespace test {

// Some scenarios take a minute of CPU time at their real size, which --full-size asks for.
int sized(int usual, int full);

using scenario = std::function<void(any_scheduler&)>;

// Calls body on the test's thread.
void check(const action& body);

// Calls body on the test's thread with 1, 2 and 8.
void for_each_procs(const std::function<void(std::size_t)>& body);

// Calls body on the test's thread with a fresh scheduler: one with these options, or one each of 1,
// 2 and 8 Ps.
void with_scheduler(const gmp::options& options, const scenario& body);
void with_each_scheduler(const scenario& body);

// The same, with body as the scheduler's first goroutine.
void run_on(const gmp::options& options, const action& body);
void run_on_each(const action& body);

}  // namespace test
