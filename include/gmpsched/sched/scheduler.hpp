// The scheduler as its users see it.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <memory>
#include <new>
#include <source_location>
#include <stdexcept>
#include <utility>

#include "gmpsched/core/blocking.hpp"
#include "gmpsched/core/duration.hpp"
#include "gmpsched/core/fork.hpp"
#include "gmpsched/core/spawn.hpp"
#include "gmpsched/policy/selection.hpp"
#include "gmpsched/sched/engine.hpp"
#include "gmpsched/sched/run_call.hpp"
#include "gmpsched/sched/shutdown.hpp"

namespace gmpsched {
namespace sched {

// Leaks on purpose, in a way that leak checkers accept.
template <class T>
void keep_for_ever(std::unique_ptr<T>& object) noexcept {
  os::ignore_leak(object.release());
}

template <class Config>
class basic_scheduler {
 public:
  using queue_policy = typename Config::queue_policy;
  using steal_policy = typename Config::steal_policy;
  using preempt_policy = typename Config::preempt_policy;
  using poller_policy = typename Config::poller_policy;

  explicit basic_scheduler(const options& settings) {
    const options resolved = resolve(settings);
    const core::as_plain_thread plain;
    engine_ = std::make_unique<engine<Config>>(resolved);
  }

  basic_scheduler(const basic_scheduler&) = delete;
  basic_scheduler& operator=(const basic_scheduler&) = delete;

  // Cancels what remains, lets it unwind and joins every thread. After `shutdown_grace` it names
  // the stragglers and abandons them.
  ~basic_scheduler() {
    const core::worker* const self = core::current_worker();
    if (inherited() || (self != nullptr && self->home == engine_.get())) {
      keep_for_ever(engine_);  // its threads are in the parent process, or this is one of them
      return;
    }
    const core::as_plain_thread plain;
    if (has_callers()) {
      keep_for_ever(engine_);  // another thread has called `exit`
    } else if (!abandoned_.get() && end_goroutines(*engine_)) {
      engine_.reset();
    } else {
      engine_->abandon_threads();
      keep_for_ever(engine_);
    }
  }

  // Runs `function` as a goroutine, and returns its result or rethrows.
  template <core::goroutine_body Function>
  core::result_of<Function> run(Function&& function,
                                std::source_location site = std::source_location::current()) {
    constexpr std::size_t main_stack = std::size_t{16} << 20;  // at least 8 MiB beside the guard
    const go_options main{
        .name = "main",
        .stack_size = std::max(main_stack, usable().settings.stack_size),
    };
    const core::as_plain_thread plain;
    auto call = std::make_unique<run_call_with_result<Config, core::result_of<Function>>>(*engine_);
    core::spawn(*engine_, nullptr, main, call.get(), site,
                [&result = call->result, body = std::forward<Function>(function)]() mutable {
                  result.fill(body);
                });
    if (!call->wait()) {
      collapse();
      if (!call->ended()) {
        call->leave();
        keep_for_ever(call);
      }
      throw std::bad_alloc();
    }
    call->rethrow_failure();
    return call->result.take();
  }

  // Starts a goroutine from any thread.
  template <core::goroutine_body Function>
  void go(const go_options& settings, Function&& function,
          std::source_location site = std::source_location::current()) {
    core::spawn(usable(), core::current_worker(), settings, nullptr, site,
                std::forward<Function>(function));
  }

  template <core::goroutine_body Function>
  void go(Function&& function, std::source_location site = std::source_location::current()) {
    go({}, std::forward<Function>(function), site);
  }

  [[nodiscard]] std::size_t procs() const noexcept { return engine_->procs.get(); }

  void set_procs(std::size_t count) {
    engine<Config>& s = usable();
    const core::as_plain_thread plain;
    sched::set_procs(s, count);
  }

  // Calls `function`, as on a plain thread, once every other goroutine is parked, inside `blocking`
  // or held at a safepoint. Throws `timed_out`, naming those that were not in time.
  template <class Rep, class Period, std::invocable Function>
  decltype(auto) stop_the_world(std::chrono::duration<Rep, Period> timeout, Function&& function) {
    engine<Config>& s = usable();
    const core::as_plain_thread plain;
    return sched::stop_the_world(s, core::to_nanos(timeout), std::forward<Function>(function));
  }

  [[nodiscard]] statistics stats() const noexcept { return engine_->stats(); }

 private:
  [[nodiscard]] bool inherited() const noexcept {
    return generation_ != core::process_generation();
  }

  [[nodiscard]] engine<Config>& usable() const {
    if (inherited()) {
      core::fail<std::logic_error>(
          "gmpsched: a scheduler cannot be used after fork; make a new one");
    }
    if (abandoned_.get()) {
      core::fail<std::logic_error>("gmpsched: this scheduler has abandoned its goroutines");
    }
    return *engine_;
  }

  [[nodiscard]] bool has_callers() const noexcept {
    const os::unobserved hidden;
    const transaction<Config> t(*engine_);
    return !engine_->callers.empty();
  }

  // When no goroutine can go on, all are cancelled, so that none outlives what `run`'s caller owns.
  void collapse() {
    if (!end_goroutines(*engine_)) {
      abandoned_.set(true);
    }
  }

  unsigned generation_ = core::process_generation();
  core::gauge<bool> abandoned_;
  std::unique_ptr<engine<Config>> engine_;
};

}  // namespace sched

// Policies go in any order, and an axis that is left out takes its default.
template <class... Policies>
class scheduler
    : public sched::basic_scheduler<sched::config<policy::selection<Policies...>, os::platform>> {
 public:
  scheduler() : scheduler(options{}) {}
  explicit scheduler(const options& settings) : scheduler::basic_scheduler(settings) {}
};

// A scheduler that lives for one call. It is named through a template parameter so that only a file
// which calls `run` pays for compiling it.
template <class Scheduler = scheduler<>, core::goroutine_body Function>
core::result_of<Function> run(const options& settings, Function&& function,
                              std::source_location site = std::source_location::current()) {
  return Scheduler(settings).run(std::forward<Function>(function), site);
}

template <class Scheduler = scheduler<>, core::goroutine_body Function>
core::result_of<Function> run(Function&& function,
                              std::source_location site = std::source_location::current()) {
  return run<Scheduler>(options{}, std::forward<Function>(function), site);
}

}  // namespace gmpsched
