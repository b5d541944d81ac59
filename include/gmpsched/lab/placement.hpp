// Starting work on every P, which the scheduler has no option for.
#pragma once

#include <atomic>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <source_location>

#include "gmpsched/core/blocking.hpp"
#include "gmpsched/lab/trial.hpp"
#include "gmpsched/sim/work.hpp"
#include "gmpsched/sync/wait_group.hpp"

namespace gmpsched::lab {

// Calls `body(0)` to `body(procs - 1)` at one moment, each on a P of its own, and waits for them.
// The timing restarts at that moment. `body` must not throw.
//
// The goroutines go to the global queue, the one place where every policy looks, and each computes
// until all have a P. If that takes longer than a time slice, preemption can put two on one P.
template <std::invocable<std::size_t> Body>
void on_each_proc(trial& current, const Body& body) {
  std::atomic<std::size_t> arrived{0};
  std::atomic<bool> released{false};
  wait_group ended;
  const auto occupy = [&] {
    const std::size_t index = arrived++;
    if (index + 1 == current.procs()) {
      current.restart_timing();
      released = true;
    }
    while (!released) {
      sim::work(std::chrono::microseconds(4));
    }
    body(index);
    ended.done();
  };

  core::runtime& home = *core::current_worker()->home;
  ended.add(static_cast<std::ptrdiff_t>(current.procs()));
  {
    const core::as_plain_thread without_a_queue;
    for (std::size_t p = 0; p < current.procs(); ++p) {
      core::spawn(home, nullptr, {}, nullptr, std::source_location::current(), occupy);
    }
  }
  ended.wait();
}

}  // namespace gmpsched::lab
