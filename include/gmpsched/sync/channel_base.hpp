// The part of a channel that does not depend on what it carries.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>

#include "gmpsched/core/wait_queue.hpp"
#include "gmpsched/sync/tick_schedule.hpp"

namespace gmpsched::detail {

enum class direction : std::uint8_t { send, receive };

enum class status : std::uint8_t { done, closed, would_wait, cancelled };

class channel_base {
 public:
  explicit channel_base(std::size_t capacity) noexcept : capacity_(capacity) {}

  [[nodiscard]] std::size_t capacity() const noexcept { return capacity_; }
  [[nodiscard]] std::size_t size() const noexcept { return size_.get(); }
  [[nodiscard]] bool closed() const noexcept { return closed_.get(); }

  core::spin_lock& lock() noexcept { return lock_; }

  core::wait_queue& waiters(direction way) noexcept {
    return way == direction::send ? senders_ : receivers_;
  }

  // Without the lock: false means that an attempt would have failed just now.
  [[nodiscard]] bool worth_trying(direction way) const noexcept {
    return buffer_allows(way) || !partners(way).empty() || ticks_.due() != os::never;
  }

  // Under the lock. A select does not count its own cases as partners.
  [[nodiscard]] bool is_ready(direction way, const core::actor& self) const noexcept {
    return buffer_allows(way) || partners(way).has_other_than(self);
  }

  // Under the lock. Returns when the waiter must wake by itself. `since` is 0 before an operation's
  // first wait, and is kept for its next.
  os::nanos join(const core::library_call& call, direction way, channel_waiter& entry,
                 const core::pending_wait& wait, os::nanos& since) noexcept {
    if (!ticks_.in_use()) [[likely]] {
      waiters(way).push_back(entry, wait);
      return os::never;
    }
    since = since != 0 ? since : call.now();
    entry.since = since;
    return ticks_.join(receivers_, entry, wait);
  }

  // For a waiter that this channel did not signal.
  [[gnu::noinline]] void leave(core::worker* self, direction way, channel_waiter& entry) noexcept {
    std::unique_lock lock(lock_);
    waiters(way).remove(entry);
    const core::wake_list woken = ticks_.pass_on(receivers_);
    lock.unlock();
    core::wake(woken, self);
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
      was_pending = ticks_.due() != os::never;
      woken = ticks_.set(due, period, receivers_);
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
  template <bool MayTick>
  status wait(core::library_call& call, direction way, void* value, os::nanos& since) noexcept {
    const char* const reason = way == direction::send ? "chan send" : "chan receive";
    core::pending_wait pending(call, reason, core::cancellable::yes);
    channel_waiter entry;
    entry.data = value;
    os::nanos until = os::never;
    if constexpr (MayTick) {
      until = join(call, way, entry, pending, since);
    } else {
      waiters(way).push_back(entry, pending);
    }
    lock_.unlock();
    const core::outcome result = pending.park(until);
    if (core::is_signalled(result)) [[likely]] {
      return entry.refused ? status::closed : status::done;
    }
    leave(call.on_worker(), way, entry);
    return result == core::outcome::cancelled ? status::cancelled : status::would_wait;
  }

  // Under the lock. The time of the tick, or `never`.
  os::nanos take_tick(const core::library_call& call) noexcept {
    return ticks_.take(call, receivers_);
  }

  // Under the lock. Positions in the ring of buffered values.
  [[nodiscard]] std::size_t front() const noexcept { return front_; }

  [[nodiscard]] std::size_t back() const noexcept {
    const std::size_t position = front_ + size();
    return position < capacity_ ? position : position - capacity_;
  }

  void grow() noexcept { size_.add(1); }

  void shrink() noexcept {
    size_.subtract(1);
    rotate();
  }

  // A shrink and a grow of a full buffer, which must never look less than full.
  void rotate() noexcept { front_ = front_ + 1 < capacity_ ? front_ + 1 : 0; }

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
  tick_schedule ticks_;
  std::atomic<std::size_t> handles_{1};
};

}  // namespace gmpsched::detail
