// What makes a channel a timer's: see timer.hpp. All but due() is under the channel's lock.
//
// Of the receivers that wait, only the oldest keeps time, by sleeping until the tick. When it
// leaves it wakes the next to take over. So receivers that share a ticker are served in turn, and a
// tick does not wake them all.
#pragma once

#include "gmpsched/core/wait_queue.hpp"

namespace gmpsched::detail {

struct channel_waiter : core::waiter {
  os::nanos since = 0;  // when its operation first waited; it keeps this over retries
  bool keeps_time = false;
};

class tick_schedule {
 public:
  [[nodiscard]] bool in_use() const noexcept { return in_use_; }
  [[nodiscard]] os::nanos due() const noexcept { return due_.get(); }

  // Returns the waiters, who must all start again.
  core::wake_list set(os::nanos due, os::nanos period, core::wait_queue& receivers) noexcept {
    in_use_ = true;
    due_.set(due);
    period_ = period;
    core::wake_list woken;
    while (!receivers.empty()) {
      woken.append(restart_oldest(receivers));
    }
    return woken;
  }

  // The time of the tick, or `never` if none is due or it belongs to a waiter.
  [[gnu::noinline]] os::nanos take(const core::library_call& call,
                                   const core::wait_queue& receivers) noexcept {
    const os::nanos tick = due();
    if (tick == os::never || has_timekeeper(receivers)) {
      return os::never;
    }
    const os::nanos now = call.now();
    if (tick > now) {
      return os::never;
    }
    due_.set(period_ != 0 ? os::later_by(now - ((now - tick) % period_), period_) : os::never);
    return tick;
  }

  // Returns when the waiter must wake by itself.
  [[gnu::noinline]] os::nanos join(core::wait_queue& receivers, channel_waiter& entry,
                                   const core::pending_wait& wait) const noexcept {
    const auto is_older = [&](const core::waiter* other) {
      return other != nullptr && static_cast<const channel_waiter*>(other)->since <= entry.since;
    };
    core::waiter* successor = is_older(receivers.back()) ? nullptr : receivers.front();
    while (is_older(successor)) {
      successor = successor->next;
    }
    receivers.insert(entry, successor, wait);
    entry.keeps_time = receivers.front() == &entry;
    return entry.keeps_time ? due() : os::never;
  }

  // After a waiter has left. Returns the one who must take over, if any.
  [[nodiscard]] core::wake_list pass_on(core::wait_queue& receivers) const noexcept {
    const bool needed = due() != os::never && !receivers.empty() && !has_timekeeper(receivers);
    return needed ? restart_oldest(receivers) : core::wake_list();
  }

 private:
  static bool has_timekeeper(const core::wait_queue& receivers) noexcept {
    return !receivers.empty() && static_cast<const channel_waiter*>(receivers.front())->keeps_time;
  }

  // If its wait has another winner, it is about to leave, and will call pass_on() itself.
  static core::wake_list restart_oldest(core::wait_queue& receivers) noexcept {
    core::waiter& oldest = *receivers.front();
    receivers.remove(oldest);
    core::wake_list woken;
    if (oldest.who->record.claim(core::outcome::retry)) {
      woken.push_back(*oldest.who);
    }
    return woken;
  }

  core::gauge<os::nanos> due_{os::never};
  os::nanos period_ = 0;
  bool in_use_ = false;
};

}  // namespace gmpsched::detail
