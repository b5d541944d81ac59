// A policy in a real scheduler, with the defaults on the other axes.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>

#include "gmpsched/conformance/session.hpp"
#include "gmpsched/gmpsched.hpp"

namespace gmpsched::conformance::detail {

// With every axis spelled out, so that checks of the default policies share one instantiation.
template <class Policy, class Selection = policy::selection<Policy>>
using scheduler_with =
    scheduler<typename Selection::queue_policy, typename Selection::steal_policy,
              typename Selection::preempt_policy, typename Selection::poller_policy>;

// Goroutines that reach a queue in every way: started, yielding, woken by a channel or a timer, and
// back from a blocking call or from preemption.
class workload {
 public:
  static constexpr std::chrono::milliseconds time_slice{1};

  // On a goroutine.
  void start(std::uint64_t seed) {
    core::random_source random(seed);
    for (std::size_t index = 0; index < runs_.size(); ++index) {
      running_.go({.hint = static_cast<std::int64_t>(random.below(64)) - 32}, [this, index] {
        act(index);
        ++runs_[index];
      });
    }
  }

  void finish() {
    running_.wait();
    require(std::all_of(runs_.begin(), runs_.end(), [](const auto& runs) { return runs == 1; }),
            "duplicated", "a goroutine did not run exactly once");
  }

 private:
  void act(std::size_t index) {
    if (index % 250 == 0) {
      os::platform::spin_for(3 * core::to_nanos(time_slice));
      blocking([] { os::platform::sleep_for(os::millisecond); });
    }
    switch (index % 4) {
      case 0:
        yield();
        break;
      case 1:
        sleep_for(std::chrono::microseconds(index));
        break;
      case 2:
        meeting_.send();
        break;
      default:
        meeting_.recv();
    }
  }

  chan<void> meeting_;
  std::array<std::atomic<int>, 1000> runs_{};
  wait_group running_;
};

// Work that is lost shows as a hang. The second round takes Ps away while they hold work.
template <class Scheduler>
void run_workload(std::size_t procs, std::uint64_t seed) {
  Scheduler tested({.procs = procs, .time_slice = workload::time_slice});
  for (const std::size_t procs_later : {procs, std::size_t{1}}) {
    workload work;
    tested.run([&] { work.start(seed); });
    tested.set_procs(procs_later);
    work.finish();
  }
}

template <class Policy>
void check_on_scheduler(session& checks) {
  for (const std::size_t procs : std::array<std::size_t, 3>{1, 2, 8}) {
    checks.run_if_sound("a scheduler with procs = " + std::to_string(procs),
                        [procs](const check_options& settings) {
                          run_workload<scheduler_with<Policy>>(procs, settings.seed);
                        });
  }
}

}  // namespace gmpsched::conformance::detail
