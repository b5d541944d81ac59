// A scheduler's settings.
#pragma once

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <source_location>
#include <stdexcept>
#include <string>

#include "gmpsched/core/errors.hpp"
#include "gmpsched/core/stack.hpp"
#include "gmpsched/os/cpu_count.hpp"
#include "gmpsched/os/signal.hpp"

namespace gmpsched {

struct stuck_call {
  std::uint64_t id;  // of the goroutine
  std::string name;
  std::source_location site;  // where it was started
  std::chrono::nanoseconds duration;
  bool declared;  // with `blocking`
};

struct watchdog_options {
  // A call that has blocked its thread for this long is stuck. 0 turns the watchdog off.
  std::chrono::nanoseconds threshold{};
  // Called once for each, on a thread of its own, in place of a line on stderr. It must not throw.
  std::function<void(const stuck_call&)> on_stuck{};
  // While this many are stuck, `blocking` throws `overloaded`. 0 for no limit.
  std::size_t limit = 0;
};

struct options {
  // 0: the GOMAXPROCS variable, else the affinity mask and the tightest cgroup quota.
  std::size_t procs = 0;
  // With its guard. It is address space: only the pages that a goroutine touches take memory.
  std::size_t stack_size = std::size_t{256} * 1024;
  // Threads that run goroutines, blocked and preempted ones included.
  std::size_t max_threads = 10'000;
  std::chrono::nanoseconds time_slice = std::chrono::milliseconds(10);
  // How long the destructor waits for cancelled goroutines to end.
  std::chrono::nanoseconds shutdown_grace = std::chrono::seconds(2);
  // How long an idle thread looks for work before it sleeps. Adaptive unless set.
  std::optional<std::chrono::nanoseconds> spin{};
  int preempt_signal = SIGURG;
  // Whether `run` throws `deadlock`. Unless set, it does if the process has no other threads.
  std::optional<bool> detect_deadlock{};
  watchdog_options watchdog{};
};

namespace sched {

inline constexpr std::size_t max_procs = 1024;

inline void require(bool valid, const char* message) {
  if (!valid) {
    core::fail<std::invalid_argument>(message);
  }
}

inline void check_procs(std::size_t procs, std::size_t max_threads) {
  require(procs >= 1 && procs <= max_procs, "gmpsched: procs must be between 1 and 1024");
  require(procs <= max_threads, "gmpsched: max_threads must be at least procs");
}

// Checks every field, and fills `procs` in.
inline options resolve(options settings) {
  require(settings.max_threads >= 1, "gmpsched: max_threads must be at least 1");
  if (settings.procs == 0) {
    settings.procs = std::min({os::default_procs(), max_procs, settings.max_threads});
  }
  check_procs(settings.procs, settings.max_threads);
  core::check_stack_size(settings.stack_size);
  require(settings.time_slice.count() > 0, "gmpsched: time_slice must be positive");
  require(settings.shutdown_grace.count() >= 0, "gmpsched: shutdown_grace must not be negative");
  require(!settings.spin || settings.spin->count() >= 0, "gmpsched: spin must not be negative");
  require(os::can_be_borrowed(settings.preempt_signal),
          "gmpsched: preempt_signal must be a signal that can be caught and reports no fault");
  const watchdog_options& watchdog = settings.watchdog;
  require(watchdog.threshold.count() > 0 ||
              (watchdog.threshold.count() == 0 && !watchdog.on_stuck && watchdog.limit == 0),
          "gmpsched: watchdog.threshold must be positive");
  return settings;
}

}  // namespace sched
}  // namespace gmpsched
