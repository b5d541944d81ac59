// The part of a channel that does not depend on what it carries.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>

#include "gmpsched/core/wait_queue.hpp"

namespace gmpsched::detail {

enum class direction : std::uint8_t { send, receive };

enum class status : std::uint8_t { done, closed, would_wait, cancelled };

class channel_base {
 public:
  explicit channel_base(std::size_t capacity) noexcept : capacity_(capacity) {}

  [[nodiscard]] std::size_t capacity() const noexcept { return capacity_; }
  [[nodiscard]] std::size_t size() const noexcept { return size_.get(); }
  [[nodiscard]] bool closed() const noexcept { return closed_.get(); }
  [[nodiscard]] os::nanos next_tick() const noexcept { return next_tick_.get(); }

  core::spin_lock& lock() noexcept { return lock_; }

  core::wait_queue& waiters(direction way) noexcept {
    return way == direction::send ? senders_ : receivers_;
  }

  // Without the lock: false means that an attempt would have failed just now.
  [[nodiscard]] bool worth_trying(direction way) const noexcept {
    return buffer_allows(way) || !partners(way).empty() || next_tick() != os::never;
  }

  // Under the lock. A select does not count its own cases as partners.
  [[nodiscard]] bool is_ready(direction way, const core::actor& self) const noexcept {
    return buffer_allows(way) || partners(way).has_other_than(self);
  }

  void close() noexcept {
    const core::library_call call(core::mobility::stays);
    core::wake_list woken;
    {
      const std::lock_guard lock(lock_);
      closed_.set(true);
      for (core::wait_queue* const queue : {&receivers_, &senders_}) {
        while (core::waiter* const entry = queue->claim_one()) {
          entry->refused = true;
          woken.push_back(*entry->who);
        }
      }
    }
    call.wake(woken);
  }

  // Makes it a timer's channel: see sync/timer.hpp. Returns whether a tick was still to be read.
  bool schedule_tick(os::nanos due, os::nanos period) noexcept {
    const core::library_call call(core::mobility::stays);
    core::wake_list woken;
    bool was_pending = false;
    {
      const std::lock_guard lock(lock_);
      was_pending = next_tick() != os::never;
      next_tick_.set(due);
      tick_period_ = period;
      while (core::waiter* const entry = receivers_.front()) {
        receivers_.remove(*entry);
        if (entry->who->record.claim(core::outcome::retry)) {
          woken.push_back(*entry->who);
        }
      }
    }
    call.wake(woken);
    return was_pending;
  }

  void add_handle() noexcept { handles_.fetch_add(1, std::memory_order_relaxed); }

  // Returns whether it was the last.
  bool drop_handle() noexcept { return handles_.fetch_sub(1, std::memory_order_acq_rel) == 1; }

 protected:
  ~channel_base() = default;

  // Called with the lock held, and returns with it released. `would_wait` means: try again.
  status wait(core::library_call& call, direction way, void* value) noexcept {
    core::waiter entry;
    entry.data = value;
    const char* const reason = way == direction::send ? "chan send" : "chan receive";
    const core::outcome result =
        waiters(way).wait(call, lock_, entry, reason, core::cancellable::yes, next_tick());
    if (core::is_signalled(result)) [[likely]] {
      return entry.refused ? status::closed : status::done;
    }
    return result == core::outcome::cancelled ? status::cancelled : status::would_wait;
  }

  // Under the lock. The time of the tick, or `never` if none is due.
  os::nanos take_tick(const core::library_call& call) noexcept {
    const os::nanos due = next_tick();
    const os::nanos now = due != os::never ? call.now() : 0;
    if (due > now) {
      return os::never;
    }
    const bool repeats = tick_period_ != 0;
    next_tick_.set(repeats ? os::later_by(now - ((now - due) % tick_period_), tick_period_)
                           : os::never);
    return due;
  }

  // Under the lock. Positions in the ring of buffered values.
  std::size_t claim_back() noexcept {
    const std::size_t back = front_ + size();
    size_.add(1);
    return back < capacity_ ? back : back - capacity_;
  }

  std::size_t claim_front() noexcept {
    size_.subtract(1);
    return std::exchange(front_, front_ + 1 < capacity_ ? front_ + 1 : 0);
  }

 private:
  [[nodiscard]] bool buffer_allows(direction way) const noexcept {
    return (way == direction::send ? size() < capacity_ : size() > 0) || closed();
  }

  [[nodiscard]] const core::wait_queue& partners(direction way) const noexcept {
    return way == direction::send ? receivers_ : senders_;
  }

  // Senders wait only while the buffer is full, and receivers only while it is empty.
  core::spin_lock lock_;
  core::gauge<bool> closed_;
  const std::size_t capacity_;
  core::gauge<std::size_t> size_;
  std::size_t front_ = 0;
  core::wait_queue receivers_;
  core::wait_queue senders_;
  core::gauge<os::nanos> next_tick_{os::never};
  os::nanos tick_period_ = 0;
  std::atomic<std::size_t> handles_{1};
};

}  // namespace gmpsched::detail
