// The standard batch workloads. Each runs unchanged on a real scheduler and a simulated one.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <string_view>

#include "gmpsched/lab/placement.hpp"
#include "gmpsched/lab/trial.hpp"
#include "gmpsched/sim/work.hpp"
#include "gmpsched/sync/chan.hpp"
#include "gmpsched/task/async.hpp"
#include "gmpsched/task/go.hpp"
#include "gmpsched/task/scope.hpp"

namespace gmpsched::lab {
namespace detail {

// Ends the timing. The speed-up is over one core that does nothing but the computing.
inline measures throughput(trial& current, std::size_t tasks, std::chrono::duration<double> work) {
  const double seconds = to_seconds(current.stop_timing().elapsed);
  const auto count = static_cast<double>(tasks);
  return {{"tasks_per_second", count / seconds}, {"speed_up", count * work.count() / seconds}};
}

// The size of part `index` when `total` is cut into `parts` that differ by one at most.
constexpr std::size_t share(std::size_t total, std::size_t parts, std::size_t index) noexcept {
  return (total / parts) + (index < total % parts ? 1 : 0);
}

// Each P starts `count_on(p)` goroutines that compute.
template <class Count>
void start_on_each_proc(trial& current, std::chrono::nanoseconds work, const Count& count_on) {
  on_each_proc(current, [&](std::size_t p) {
    wait_group tasks;
    for (std::size_t left = count_on(p); left > 0; --left) {
      tasks.go([work] { sim::work(work); });
    }
    tasks.wait();
  });
}

}  // namespace detail

// Independent tasks, with as many started on each P.
struct uniform {
  static constexpr std::string_view name = "uniform";

  measures operator()(trial& current) const {
    detail::start_on_each_proc(
        current, work, [&](std::size_t p) { return detail::share(tasks, current.procs(), p); });
    return detail::throughput(current, tasks, work);
  }

  std::size_t tasks = 1000;
  std::chrono::nanoseconds work = std::chrono::microseconds(50);
};

// Independent tasks, most of them started on a few Ps. A local queue that fills up passes some to
// the global queue, and so spreads them even without stealing.
struct skewed {
  static constexpr std::string_view name = "skewed";

  measures operator()(trial& current) const {
    sched::require(hot_tasks >= 0 && hot_tasks <= 1 && hot_procs >= 0 && hot_procs <= 1,
                   "gmpsched: hot_tasks and hot_procs must be between 0 and 1");
    const std::size_t hot = std::max<std::size_t>(part_of(current.procs(), hot_procs), 1);
    const std::size_t cold = current.procs() - hot;
    const std::size_t on_hot = cold > 0 ? part_of(tasks, hot_tasks) : tasks;
    detail::start_on_each_proc(current, work, [&](std::size_t p) {
      return p < hot ? detail::share(on_hot, hot, p) : detail::share(tasks - on_hot, cold, p - hot);
    });
    return detail::throughput(current, tasks, work);
  }

  std::size_t tasks = 1000;
  std::chrono::nanoseconds work = std::chrono::microseconds(50);
  double hot_tasks = 0.8;   // this fraction of the tasks
  double hot_procs = 0.25;  // starts on this fraction of the Ps, or on one

 private:
  static std::size_t part_of(std::size_t whole, double fraction) noexcept {
    return static_cast<std::size_t>(std::llround(static_cast<double>(whole) * fraction));
  }
};

// Divide and conquer from one goroutine, with the computing in the leaves.
struct fork_join {
  static constexpr std::string_view name = "fork_join";

  measures operator()(trial& current) const {
    divide(leaves);
    return detail::throughput(current, leaves, work);
  }

  std::size_t leaves = 4096;
  std::chrono::nanoseconds work = std::chrono::microseconds(50);

 private:
  void divide(std::size_t count) const {
    if (count > 1) {
      auto half = async([this, count] { divide(count / 2); });
      divide(count - (count / 2));
      half.get();
    } else if (count == 1) {
      sim::work(work);
    }
  }
};

// A goroutine for each stage, joined by channels. A task is one item at one stage.
struct pipeline {
  static constexpr std::string_view name = "pipeline";

  measures operator()(trial& current) const {
    with_scope([this](scope& goroutines) {
      chan<void> in(buffer);
      goroutines.go([this, in] { feed(in); });
      for (std::size_t stage = 0; stage < stages; ++stage) {
        const chan<void> out(buffer);
        goroutines.go([this, in, out] { pass_on(in, out); });
        in = out;
      }
      while (in.recv()) {
      }
    });
    return detail::throughput(current, stages * items, work);
  }

  std::size_t stages = 16;
  std::size_t items = 1000;
  std::chrono::nanoseconds work = std::chrono::microseconds(10);
  std::size_t buffer = 4;

 private:
  void feed(const chan<void>& out) const {
    for (std::size_t item = 0; item < items; ++item) {
      out.send();
    }
    out.close();
  }

  void pass_on(const chan<void>& in, const chan<void>& out) const {
    while (in.recv()) {
      sim::work(work);
      out.send();
    }
    out.close();
  }
};

// Goroutines that compute and block their thread by turns. A task is one turn of each.
struct blocking_calls {
  static constexpr std::string_view name = "blocking_calls";

  measures operator()(trial& current) const {
    scope callers;
    for (std::size_t started = 0; started < goroutines; ++started) {
      callers.go([this] {
        for (std::size_t made = 0; made < calls; ++made) {
          sim::work(work);
          blocking([this] { sim::syscall(call); });
        }
      });
    }
    callers.wait();
    return detail::throughput(current, goroutines * calls, work);
  }

  std::size_t goroutines = 64;
  std::size_t calls = 20;  // by each
  std::chrono::nanoseconds work = std::chrono::microseconds(100);
  std::chrono::nanoseconds call = std::chrono::milliseconds(1);
};

}  // namespace gmpsched::lab
