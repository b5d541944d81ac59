// The real engine, with its contacts to the real world closed off.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <string_view>
#include <system_error>
#include <utility>

#include "gmpsched/sched/engine.hpp"
#include "gmpsched/sim/platform.hpp"
#include "gmpsched/sim/work.hpp"

// How often its lock is taken depends on the kernel, so the lock must be no step of a schedule.
template <>
class gmpsched::sched::stack_guards<gmpsched::sim::platform> : public stack_guards<os::platform> {};

namespace gmpsched::sim {

// There are no descriptors, so all that is left of a poller is its sleep.
class no_poller {
 public:
  using axis = poller::axis;
  static constexpr std::string_view name = "none";

  static std::errc add(int /*fd*/, std::uint64_t /*token*/) noexcept {
    return std::errc::not_supported;
  }
  static void want(int /*fd*/, unsigned /*readiness*/) noexcept {}
  static void remove(int /*fd*/) noexcept {}

  std::size_t wait(os::nanos deadline, std::span<poller::event> /*out*/) noexcept {
    wakeup_.wait_until(deadline);
    return 0;
  }

  void interrupt() noexcept { wakeup_.notify(); }

 private:
  event wakeup_;
};

template <class Selection>
struct config : sched::config<Selection, platform> {
  using poller_policy = no_poller;
};

template <class Config>
class engine final : public sched::engine<Config> {
  using real = sched::engine<Config>;

 public:
  using real::real;

  // Every entry to the library comes here, and so takes time and lets other threads go first.
  core::worker& attend(core::worker& self, core::mobility call) noexcept override {
    {
      const os::unobserved hidden;
      platform::charge(os::cost::call);
    }
    admit_outside_wakes();
    return real::attend(self, call);
  }

  // A loop that only reads the clock must see it move, and can be preempted like any other.
  os::nanos now() noexcept override {
    const os::unobserved hidden;
    if (!core::current_worker()->lease.inside()) {
      detail::simulate_work(*world_, world_->draw(world_->costs().call));
    }
    return platform::now();
  }

  // A wake from outside the simulation cannot touch the virtual threads, so it is put aside.
  void ready(core::worker* self, core::actor& waiter) noexcept override {
    if (driven_world == world_) {
      real::ready(self, waiter);
      return;
    }
    const std::lock_guard held(outside_lock_);
    outside_wakes_.push_back(waiter);
    woken_from_outside_.store(true, std::memory_order_relaxed);
  }

  void admit_outside_wakes() noexcept {
    if (!woken_from_outside_.load(std::memory_order_relaxed)) {
      return;
    }
    const os::unobserved hidden;
    core::wake_list woken;
    {
      const std::lock_guard held(outside_lock_);
      woken_from_outside_.store(false, std::memory_order_relaxed);
      woken = outside_wakes_.take_all();
    }
    disturbed_ = true;
    while (core::wakeable* const waiter = woken.pop_front()) {
      real::ready(nullptr, static_cast<core::actor&>(*waiter));
    }
  }

  // Whether anything outside has woken a goroutine since the last call.
  bool take_disturbance() noexcept {
    admit_outside_wakes();
    return std::exchange(disturbed_, false);
  }

 private:
  world* world_ = driven_world;
  core::spin_lock outside_lock_;
  core::wake_list outside_wakes_;
  std::atomic<bool> woken_from_outside_{false};
  bool disturbed_ = false;
};

}  // namespace gmpsched::sim
