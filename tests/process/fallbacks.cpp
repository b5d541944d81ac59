// Everything still works where the kernel refuses the calls that the library prefers.
#include "stress/stress.hpp"
#include "support/child.hpp"
#include "support/harness.hpp"
#include "support/refuse.hpp"

namespace test {
namespace {

void expect_everything_works() {
  const auto scheduler = make_scheduler({.procs = 1, .time_slice = 2ms});
  scheduler->run([] {
    // Only preemption lets the loops all start, and only a hand-off lets the calls all block.
    std::atomic<int> started = 0;
    thread_latch all_blocked(4);
    fan_out(4, [&](int) {
      ++started;
      while (started < 4) {
      }
      all_blocked.arrive_and_wait();
    });
  });
  EXPECT_LE(1, scheduler->stats().preemptions);
  stress({.seed = 1, .length = 500ms, .procs = 3});
}

TEST_CASE("the scheduler works without membarrier", "[process]") {
  check_in_child([] {
    refuse_membarrier();
    expect_everything_works();
  });
}

TEST_CASE("the scheduler works without CPU timers", "[process]") {
  check_in_child([] {
    refuse_cpu_timers();
    expect_everything_works();
  });
}

TEST_CASE("the scheduler works without MADV_GUARD_INSTALL", "[process]") {
  check_in_child([] {
    refuse_guard_advice();
    expect_everything_works();
  });
}

TEST_CASE("the scheduler works with all of them refused", "[process]") {
  check_in_child([] {
    refuse_membarrier();
    refuse_cpu_timers();
    refuse_guard_advice();
    expect_everything_works();
  });
}

}  // namespace
}  // namespace test
