// A lock for many readers or one writer.
#pragma once

#include <chrono>
#include <cstddef>
#include <mutex>
#include <shared_mutex>
#include <stdexcept>

#include "gmpsched/core/wait_queue.hpp"
#include "gmpsched/time/clock.hpp"

namespace gmpsched {

// First come, first served: a reader waits behind a waiting writer, so neither kind starves.
class shared_mutex {
 public:
  shared_mutex() = default;
  shared_mutex(const shared_mutex&) = delete;
  shared_mutex& operator=(const shared_mutex&) = delete;

  void lock() noexcept { acquire(mode::exclusive, os::never); }
  bool try_lock() noexcept { return try_acquire(mode::exclusive); }
  void unlock() { release(mode::exclusive); }

  void lock_shared() noexcept { acquire(mode::shared, os::never); }
  bool try_lock_shared() noexcept { return try_acquire(mode::shared); }
  void unlock_shared() { release(mode::shared); }

  template <class Rep, class Period>
  bool try_lock_for(std::chrono::duration<Rep, Period> length) {
    return acquire(mode::exclusive, detail::deadline_after(length));
  }

  template <class Clock, class Duration>
  bool try_lock_until(std::chrono::time_point<Clock, Duration> time) {
    return acquire(mode::exclusive, detail::deadline_at(time));
  }

  template <class Rep, class Period>
  bool try_lock_shared_for(std::chrono::duration<Rep, Period> length) {
    return acquire(mode::shared, detail::deadline_after(length));
  }

  template <class Clock, class Duration>
  bool try_lock_shared_until(std::chrono::time_point<Clock, Duration> time) {
    return acquire(mode::shared, detail::deadline_at(time));
  }

 private:
  enum class mode : bool { shared, exclusive };

  // These four are under `guard_`.

  [[nodiscard]] bool has_room(mode wanted) const noexcept {
    return !writing_ && (wanted == mode::shared || readers_ == 0);
  }

  void admit(mode wanted) noexcept {
    if (wanted == mode::shared) {
      ++readers_;
    } else {
      writing_ = true;
    }
  }

  bool admit_newcomer(mode wanted) noexcept {
    const bool admitted = waiters_.empty() && has_room(wanted);
    if (admitted) {
      admit(wanted);
    }
    return admitted;
  }

  core::wake_list admit_waiters() noexcept {
    core::wake_list woken;
    while (core::waiter* const entry = waiters_.front()) {
      const mode wanted = *static_cast<const mode*>(entry->data);
      if (!has_room(wanted)) {
        break;
      }
      if (waiters_.claim(*entry)) {
        admit(wanted);
        woken.push_back(*entry->who);
      }
    }
    return woken;
  }

  bool try_acquire(mode wanted) noexcept {
    const core::library_call call(core::mobility::stays);
    const std::lock_guard guard(guard_);
    return admit_newcomer(wanted);
  }

  bool acquire(mode wanted, os::nanos deadline) noexcept {
    core::library_call call(core::mobility::may_move);
    guard_.lock();
    if (admit_newcomer(wanted)) {
      guard_.unlock();
      return true;
    }
    core::waiter entry;
    entry.data = &wanted;
    if (core::is_signalled(
            waiters_.wait(call, guard_, entry, "shared_mutex", core::cancellable::no, deadline))) {
      return true;
    }
    guard_.lock();  // a writer that gives up may have been holding readers back
    const core::wake_list woken = admit_waiters();
    guard_.unlock();
    call.wake(woken);
    return false;
  }

  void release(mode held) {
    if (!try_release(held)) {
      core::fail<std::logic_error>("gmpsched: unlock of an unlocked shared_mutex");
    }
  }

  bool try_release(mode held) noexcept {
    const core::library_call call(core::mobility::stays);
    std::unique_lock guard(guard_);
    if (held == mode::shared ? readers_ == 0 : !writing_) {
      return false;
    }
    if (held == mode::shared) {
      --readers_;
    } else {
      writing_ = false;
    }
    const core::wake_list woken = admit_waiters();
    guard.unlock();
    call.wake(woken);
    return true;
  }

  core::spin_lock guard_;
  bool writing_ = false;
  std::size_t readers_ = 0;
  core::wait_queue waiters_;
};

}  // namespace gmpsched
