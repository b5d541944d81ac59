// Turning the poller's events into runnable goroutines.
#pragma once

#include <algorithm>
#include "gmpsched/core/library_call.hpp"
#include "gmpsched/sched/state.hpp"

namespace gmpsched::sched {

// Returns those that belong in this scheduler's queues, and wakes the others: pinned goroutines,
// plain threads and other schedulers' goroutines, which may wait on the same socket.
template <class Config>
core::goroutine_chain own_goroutines(const state<Config>& s, core::wake_list woken) noexcept {
  core::goroutine_chain own;
  while (core::wakeable* const waiter = woken.pop_front()) {
    auto& target = static_cast<core::actor&>(*waiter);
    if (target.home == &s && target.pinned_to == nullptr) {
      own.push_back(*target.g);
    } else {
      core::wake(target, nullptr);
    }
  }
  return own;
}

// While there is a watchman, it is the one that polls.
template <class Config>
bool poller_unattended(const state<Config>& s) noexcept {
  return s.poller->in_use() && s.watchman.get() == nullptr;
}

template <class Config>
[[gnu::noinline]] core::goroutine_chain poll_now(state<Config>& s, os::nanos now) noexcept {
  return poller_unattended(s) ? own_goroutines(s, s.poller->look(now)) : core::goroutine_chain();
}

// For those who poll in passing, so that together they do it once in `period`. A poll of many
// descriptors can take longer than that, and must leave most of the time to goroutines.
template <class Config>
core::goroutine_chain poll_if_due(state<Config>& s, os::nanos now, os::nanos period) noexcept {
  constexpr os::nanos longest_pause = 10 * os::millisecond;
  const bool due =
      s.poller->in_use() &&
      now - s.poller->last_poll() >= std::clamp(4 * s.poller->poll_cost(), period, longest_pause);
  return due ? poll_now(s, now) : core::goroutine_chain();
}

}  // namespace gmpsched::sched
