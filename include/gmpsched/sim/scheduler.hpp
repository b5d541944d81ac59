// The real scheduler and policies on virtual threads and a virtual clock.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <ostream>
#include <source_location>
#include <stdexcept>
#include <thread>
#include <utility>

#include "gmpsched/scheduler.hpp"
#include "gmpsched/sim/engine.hpp"
#include "gmpsched/time/clock.hpp"

namespace gmpsched::sim {

// It has the members of `gmpsched::scheduler`. Time passes only during a call of one, which must
// come from the thread that made it, or from one of its own goroutines.
template <class... Policies>
class scheduler {
  using config_type = config<policy::selection<Policies...>>;

 public:
  using queue_policy = typename config_type::queue_policy;
  using steal_policy = typename config_type::steal_policy;
  using preempt_policy = typename config_type::preempt_policy;
  using poller_policy = typename config_type::poller_policy;

  scheduler() : scheduler(options{}) {}

  // `procs` of 0 means 4, since a schedule must not depend on the machine.
  explicit scheduler(options scheduler_options, const settings& simulation = {})
      : world_(std::make_unique<world>(simulation)) {
    sched::require(scheduler_options.watchdog.threshold.count() == 0,
                   "gmpsched: a simulation has no watchdog");
    if (scheduler_options.procs == 0) {
      scheduler_options.procs = std::min<std::size_t>(4, scheduler_options.max_threads);
    }
    scheduler_options.detect_deadlock = true;  // nothing outside can end one
    const drive driving(*this);
    real_.emplace(scheduler_options);
  }

  scheduler(const scheduler&) = delete;
  scheduler& operator=(const scheduler&) = delete;

  ~scheduler() {
    {
      const drive driving(*this);
      real_.reset();
    }
    if (world_->has_threads()) {
      sched::keep_for_ever(world_);
    }
  }

  template <core::goroutine_body Function>
  core::result_of<Function> run(Function&& function,
                                std::source_location site = std::source_location::current()) {
    const drive driving(*this);
    core::result_slot<core::result_of<Function>> result;
    const auto call = [&]() -> decltype(auto) {
      return real_->run(std::forward<Function>(function), site);
    };
    try {
      result.fill(call);
    } catch (...) {
      refuse_if_disturbed();
      throw;
    }
    refuse_if_disturbed();
    return result.take();
  }

  // From outside, it starts once a later call lets time pass.
  template <core::goroutine_body Function>
  void go(const go_options& settings, Function&& function,
          std::source_location site = std::source_location::current()) {
    const drive driving(*this);
    real_->go(settings, std::forward<Function>(function), site);
  }

  template <core::goroutine_body Function>
  void go(Function&& function, std::source_location site = std::source_location::current()) {
    go({}, std::forward<Function>(function), site);
  }

  [[nodiscard]] std::size_t procs() const noexcept { return real_->procs(); }

  void set_procs(std::size_t count) {
    const drive driving(*this);
    real_->set_procs(count);
  }

  template <class Rep, class Period, std::invocable Function>
  decltype(auto) stop_the_world(std::chrono::duration<Rep, Period> timeout, Function&& function) {
    const drive driving(*this);
    return real_->stop_the_world(timeout, std::forward<Function>(function));
  }

  [[nodiscard]] statistics stats() const {
    const drive driving(*this);
    return real_->stats();
  }

  void dump(std::ostream& out) {
    const drive driving(*this);
    real_->dump(out);
  }

  void start_trace(std::size_t events = sched::default_trace_events) {
    const drive driving(*this);
    real_->start_trace(events);
  }

  void stop_trace(std::ostream& out) {
    const drive driving(*this);
    real_->stop_trace(out);
  }

  // What `clock::now()` says on its goroutines.
  [[nodiscard]] clock::time_point now() const noexcept {
    return clock::time_point(clock::duration(world_->now()));
  }

 private:
  struct real_scheduler : sched::basic_scheduler<config_type, engine<config_type>> {
    using real_scheduler::basic_scheduler::basic_scheduler;
    using real_scheduler::basic_scheduler::runtime;
  };

  // Makes the calling thread the world's driver, unless it is inside the world already.
  class drive {
   public:
    explicit drive(const scheduler& owner) {
      if (driven_world == owner.world_.get()) {
        return;
      }
      if (driven_world != nullptr || std::this_thread::get_id() != owner.thread_) {
        core::fail<std::logic_error>(
            "gmpsched: a simulation is used only by the thread that made it");
      }
      plain_.emplace();
      owner.signal_stack_.install();
      owner_ = &owner;
      driven_world = owner.world_.get();
      if (owner.real_) {
        owner.real_->runtime().take_disturbance();  // between calls, the owner may wake goroutines
      }
    }

    drive(const drive&) = delete;
    drive& operator=(const drive&) = delete;

    ~drive() {
      if (owner_ != nullptr) {
        driven_world = nullptr;
        owner_->signal_stack_.uninstall();
      }
    }

   private:
    const scheduler* owner_ = nullptr;
    std::optional<core::as_plain_thread> plain_;
  };

  void refuse_if_disturbed() {
    if (real_->runtime().take_disturbance()) {
      core::fail<std::logic_error>("gmpsched: a plain thread woke a simulated goroutine");
    }
  }

  core::thread_pin pin_;  // a goroutine that made it would otherwise change thread between calls
  std::unique_ptr<world> world_;
  std::thread::id thread_ = std::this_thread::get_id();
  mutable os::alternate_stack signal_stack_;  // for the message at a stack overflow
  std::optional<real_scheduler> real_;
};

}  // namespace gmpsched::sim
