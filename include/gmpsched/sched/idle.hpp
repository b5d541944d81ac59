// An M with nothing to run: it lets go of its P, and sleeps until it is given one or retires.
#pragma once

#include <algorithm>

#include "gmpsched/sched/transaction.hpp"
#include "gmpsched/sched/wake.hpp"

namespace gmpsched::sched {

inline constexpr os::nanos retire_after = os::second;
inline constexpr os::nanos longest_adaptive_spin = 50 * os::microsecond;

// Puts an M without a P on the idle list, unless a P is waiting for it.
template <class Config>
void rest(state<Config>& s, transaction<Config>& t, machine<Config>& m) noexcept {
  if (processor<Config>* const orphan = s.orphans.pop_front()) {
    t.give_to_search(*orphan, m);
  } else {
    m.doing.set(activity::idle);
    m.blocked_since.set(0);
    s.idle_machines.push_front(m);
  }
}

// The searcher's half of the wake-up protocol. The M is first on the idle list, so as a rule the
// one that it wakes is itself.
template <class Config>
void look_once_more(state<Config>& s, machine<Config>& m) noexcept {
  Config::platform::fence();
  if (!nobody_searches_for_idle_processor(s) || !s.running()) {
    return;
  }
  // A steal policy may keep passing work over, and must not keep its thread spinning.
  constexpr unsigned most_retries = 3;
  const unsigned futile_searches = m.idle_streak++;
  const backlog work = survey(s);
  if (work == backlog::global || (work >= backlog::local && futile_searches < most_retries)) {
    wake_processor(s);
  } else if (work != backlog::none || (futile_searches > 0 && !s.all_idle())) {
    start_lookout(s);
  }
}

// Sleeps in the poller as the watchman, and takes a P if there is something to do.
template <class Config>
void keep_watch(state<Config>& s, machine<Config>& m) noexcept {
  const os::nanos until = s.earliest_timer();
  s.watch_until.set(until);
  const core::goroutine_chain woken = own_goroutines(s, s.poller->wait(until));
  s.watch_until.set(os::never);
  const bool has_work = !woken.empty() || s.earliest_timer() <= Config::platform::now();
  processor<Config>* p = nullptr;
  {
    transaction t(s);
    s.watchman.set(nullptr);
    if (m.p == nullptr && has_work && s.running() && !s.idle_procs.empty()) {
      t.give_to_search(*t.take_idle_processor(), m);
    }
    if (m.p != nullptr) {
      p = m.p;
    } else {
      rest(s, t, m);
    }
  }
  if (p != nullptr) {
    p->wake_all(woken);
  } else if (!woken.empty()) {
    inject(s, woken);
  }
}

// Spinning pays if it would have saved the last sleep.
template <class Config>
void adapt_spin(machine<Config>& m, os::nanos slept) noexcept {
  if (slept < 2 * longest_adaptive_spin) {
    m.spin = std::min((2 * m.spin) + os::microsecond, longest_adaptive_spin);
  } else {
    m.spin /= 2;
  }
}

// For an M that has been put to rest. Returns true once it holds a P, or false if it has retired.
template <class Config>
bool await_processor(state<Config>& s, machine<Config>& m) noexcept {
  using platform = typename Config::platform;
  look_once_more(s, m);
  bool idle_for_long = false;
  for (;;) {
    platform::fence();  // pairs with the one in offer_timer
    const os::nanos earliest = s.earliest_timer();
    bool spare = false;
    {
      transaction t(s);
      if (m.p != nullptr) {
        return true;
      }
      spare = s.threads.get() > s.procs.get() + 1;
      const bool awaited = earliest != os::never || s.poller->in_use();
      const bool must_watch = awaited && s.running() && !s.idle_procs.empty();
      if (must_watch && s.watchman.get() == nullptr) {
        s.idle_machines.remove(m);
        s.watchman.set(&m);
      } else if (must_watch && earliest < s.watch_until.get()) {
        t.interrupt_poller();
      } else if (s.exiting.get() || (spare && idle_for_long)) {
        s.idle_machines.remove(m);
        m.doing.set(activity::retired);
        s.retired.push_back(m);
        s.threads.subtract(1);
        t.notify(s.janitor_wakeup);
        return false;
      }
    }
    if (s.watchman.get() == &m) {
      keep_watch(s, m);
      m.spin /= 2;
    } else {
      const os::nanos start = platform::now();
      idle_for_long = !m.wakeup.wait_until(spare ? start + retire_after : os::never);
      adapt_spin(m, platform::now() - start);
    }
  }
}

}  // namespace gmpsched::sched
