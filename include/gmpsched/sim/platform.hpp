// The virtual platform: see os/platform.hpp for what each member means.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <system_error>
#include <utility>

#include "gmpsched/core/list.hpp"
#include "gmpsched/core/spin_lock.hpp"
#include "gmpsched/os/platform.hpp"
#include "gmpsched/sim/world.hpp"

namespace gmpsched::sim {

class event {
 public:
  void notify() noexcept {
    world& w = *driven_world;
    if (!std::exchange(notified_, true) && sleeper_ != nullptr) {
      w.reschedule(*sleeper_, w.now() + w.draw(w.costs().wake_up));
      w.compute(w.draw(w.costs().wake_call));
    }
  }

  bool wait_until(os::nanos deadline) noexcept {
    world& w = *driven_world;
    if (!notified_) {
      const bool passed = deadline <= w.now();
      sleeper_ = &w.self();
      w.sleep_until(passed ? w.now() + 1 : os::later_by(deadline, w.draw(w.costs().oversleep)));
      sleeper_ = nullptr;
    }
    return std::exchange(notified_, false);
  }

 private:
  virtual_thread* sleeper_ = nullptr;
  bool notified_ = false;
};

class thread {
 public:
  [[nodiscard]] std::errc start(const char* /*name*/, void* (*body)(void*),
                                void* argument) noexcept {
    thread_ = driven_world->start(body, argument);
    return thread_ != nullptr ? std::errc() : std::errc::not_enough_memory;
  }

  [[nodiscard]] bool try_join() const noexcept { return thread_ == nullptr || thread_->ended; }

  void join() noexcept {
    if (!try_join()) {
      thread_->joiner = &driven_world->self();
      driven_world->sleep_until(os::never);
    }
  }

  void detach() noexcept { thread_ = nullptr; }

 private:
  virtual_thread* thread_ = nullptr;
};

class thread_handle {
 public:
  void open(int /*signal*/) noexcept { thread_ = &driven_world->self(); }
  static void close() noexcept {}
  [[nodiscard]] static long id() noexcept { return 0; }
  [[nodiscard]] os::nanos cpu_time() const noexcept {
    return thread_->cpu_time_at(driven_world->now());
  }
  [[nodiscard]] bool waits_for_core() const noexcept {
    return thread_->computing_since != os::never;
  }
  [[nodiscard]] static bool interrupts_only_running_code() noexcept { return true; }

  void interrupt() noexcept {
    world& w = *driven_world;
    if (thread_->signal_at == os::never) {
      const os::nanos delay = w.draw(w.costs().signal);
      thread_->signal_at = cpu_time() + delay;
      if (thread_->in_work) {
        w.reschedule(*thread_, w.now() + delay);
      }
    }
  }

 private:
  virtual_thread* thread_ = nullptr;
};

// Threads queue for it instead of spinning, which takes the same time and far fewer steps.
class queue_lock {
 public:
  bool try_lock() noexcept {
    if (holder_ != nullptr) {
      return false;
    }
    lock();
    return true;
  }

  void lock() noexcept {
    world& w = *driven_world;
    if (holder_ == nullptr) {
      holder_ = &w.self();
    } else {
      waiters_.push_back(w.self());
      w.compute_until(os::never);
    }
    if (std::exchange(last_holder_, holder_) != holder_) {
      w.compute(w.draw(w.costs().contended_lock));
    }
  }

  void unlock() noexcept {
    holder_ = waiters_.pop_front();
    if (holder_ != nullptr) {
      driven_world->reschedule(*holder_, driven_world->now());
    }
  }

  [[nodiscard]] bool held_by_caller() const noexcept { return holder_ == &driven_world->self(); }

 private:
  virtual_thread* holder_ = nullptr;
  virtual_thread* last_holder_ = nullptr;
  core::chain<virtual_thread> waiters_;
};

class recursive_mutex {
 public:
  void lock() noexcept {
    const os::unobserved hidden;
    if (!lock_.held_by_caller()) {
      lock_.lock();
    }
    ++depth_;
  }

  void unlock() noexcept {
    const os::unobserved hidden;
    if (--depth_ == 0) {
      lock_.unlock();
    }
  }

 private:
  queue_lock lock_;
  unsigned depth_ = 0;
};

struct platform {
  template <class T>
  using atomic = std::atomic<T>;
  using event = sim::event;
  using thread = sim::thread;
  using thread_handle = sim::thread_handle;
  using recursive_mutex = sim::recursive_mutex;

  static constexpr bool is_virtual = true;

  static os::nanos now() noexcept { return driven_world->now(); }
  static std::uint64_t timestamp() noexcept { return static_cast<std::uint64_t>(now()); }
  static std::uint64_t random_seed() noexcept { return driven_world->random(); }
  static std::size_t threads_in_process() noexcept { return 0; }
  static void sleep_for(os::nanos length) noexcept {
    event().wait_until(os::later_by(now(), length));
  }
  static void spin_for(os::nanos length) noexcept { driven_world->compute(length); }

  static void back_off(unsigned attempt) noexcept {
    spin_for(os::nanos{100} << std::min(attempt, 9U));
  }

  // One thread runs at a time, so all are always in step.
  static void fence() noexcept {}
  static void light_fence() noexcept {}
  static bool enable_heavy_fence() noexcept { return true; }

  static bool heavy_fence() noexcept {
    spend(driven_world->costs().wake_call);
    return true;
  }

  static void charge(os::cost step) noexcept {
    const costs& prices = driven_world->costs();
    switch (step) {
      case os::cost::call:
        return spend(prices.call);
      case os::cost::spawn:
        return spend(prices.spawn);
      case os::cost::context_switch:
        return spend(prices.context_switch);
      case os::cost::steal:
        return spend(prices.steal);
    }
  }

 private:
  static void spend(costs::duration mean) noexcept { spin_for(driven_world->draw(mean)); }
};

}  // namespace gmpsched::sim

template <>
class gmpsched::core::basic_spin_lock<gmpsched::sim::platform> : public sim::queue_lock {};
