// A P's timers. There is only one kind: ending a goroutine's wait at its deadline.
#pragma once

#include <cstddef>
#include <mutex>

#include "gmpsched/core/actor.hpp"
#include "gmpsched/core/gauge.hpp"
#include "gmpsched/core/spin_lock.hpp"
#include "gmpsched/os/prefetch.hpp"
#include "gmpsched/sched/timer_wheel.hpp"

namespace gmpsched::sched {

// The P's owner adds, and anyone may remove or expire.
template <class Platform>
class timers {
 public:
  // On the stack of the goroutine that waits.
  struct timer : wheel_timer {
    core::actor* waiter = nullptr;
    timers* holder = nullptr;
  };

  // No timer is due before this.
  [[nodiscard]] os::nanos earliest() const noexcept { return earliest_.get(); }

  [[nodiscard]] std::size_t size() noexcept {
    const std::lock_guard lock(lock_);
    return wheel_.size();
  }

  void add(timer& entry) noexcept {
    const std::lock_guard lock(lock_);
    entry.holder = this;
    wheel_.add(entry);
    earliest_.set(wheel_.earliest());
  }

  void remove(timer& entry) noexcept {
    const std::lock_guard lock(lock_);
    wheel_.remove(entry);
    earliest_.set(wheel_.earliest());
  }

  // Returns the goroutines whose waits it won.
  core::goroutine_chain expire(os::nanos now) noexcept {
    core::goroutine_chain woken;
    if (earliest() <= now) {
      const std::lock_guard lock(lock_);
      wheel_.expire(now, [&](wheel_timer& due) {
        core::actor& waiter = *static_cast<timer&>(due).waiter;
        if (waiter.record.claim(core::outcome::expired)) {
          woken.push_back(*waiter.g);
          os::prefetch(waiter.g->context.load(std::memory_order_relaxed), 4 * os::cache_line);
        }
      });
      earliest_.set(wheel_.earliest());
    }
    return woken;
  }

  // Only while the scheduler is frozen, since a waiter reads `holder` without a lock.
  void move_all_to(timers& other) noexcept {
    const std::lock_guard lock(lock_);
    wheel_.expire(os::never, [&](wheel_timer& entry) { other.add(static_cast<timer&>(entry)); });
    wheel_ = {};
    earliest_.set(os::never);
  }

 private:
  core::gauge<os::nanos, Platform> earliest_{os::never};
  core::basic_spin_lock<Platform> lock_;
  timer_wheel wheel_;
};

}  // namespace gmpsched::sched
