// How a goroutine answers sysmon, on entering the library or in the signal handler.
#pragma once

#include <atomic>

#include "gmpsched/sched/chores.hpp"
#include "gmpsched/sched/operations.hpp"
#include "gmpsched/sched/turns.hpp"

namespace gmpsched::sched {

// For a goroutine that has lost its P and may change thread. Its M takes an idle P, or else leaves
// it in the global queue and is free for other work.
template <class Config>
machine<Config>& regain_or_queue(state<Config>& s, machine<Config>& m) noexcept {
  bool queue_it = false;
  {
    const transaction t(s);
    queue_it = m.doing.get() == activity::blocked && (s.idle_procs.empty() || !s.running());
    if (queue_it) {
      m.doing.set(activity::idle);
      m.blocked_since.set(0);
      s.visitors.fetch_add(1, std::memory_order_relaxed);
    }
  }
  if (!queue_it) {
    await_turn(s, m, patience::endless);
    return m;
  }
  s.global.push(*m.running->g);  // g0 wakes a P for it, if one has just become idle
  s.visitors.fetch_sub(1, std::memory_order_release);
  return suspend(m, nullptr);
}

template <class Config>
machine<Config>& regain(state<Config>& s, machine<Config>& m, core::mobility call) noexcept {
  if (call == core::mobility::stays) {
    await_turn(s, m, patience::endless);
  } else if (m.running->pinned_to != nullptr) {
    await_turn_at_safepoint(s, m);
  } else {
    return regain_or_queue(s, m);
  }
  return m;
}

template <class Config>
void count_preemption(state<Config>& s, processor<Config>& p, const machine<Config>& m) noexcept {
  p.meter.trace.record(trace_kind::preempt, m.running->g->id);
  s.preemptions.fetch_add(1, std::memory_order_relaxed);
}

// Whatever is due goes into the queue first, or it would wait for another whole slice.
template <class Config>
machine<Config>& give_way(state<Config>& s, machine<Config>& m) noexcept {
  count_preemption(s, *m.p, m);
  m.p->wake_all(m.p->timers.expire(Config::platform::now()));
  m.p->nudge();
  return yield(s, m);
}

// A request is about one turn, which may be over by the time that it is seen.
template <class Config>
bool is_asked(const machine<Config>& m, unsigned requests, unsigned request) noexcept {
  return (requests & request) != 0 && m.asked_turn.get() == m.turns.get();
}

// For a goroutine that holds a P and must stay on its thread. Returns whether it let go of the P.
template <class Config>
bool give_up_if_asked(state<Config>& s, machine<Config>& m, unsigned requests) noexcept {
  if (is_asked(m, requests, core::request::give_up)) {
    count_preemption(s, *m.p, m);
    if (!can_grow(s)) {
      m.lease.post(core::request::give_way);  // only a safepoint can free a thread for the queue
    }
    step_back(s, m);
    return true;
  }
  if (is_asked(m, requests, core::request::give_way)) {
    m.lease.post(core::request::give_way);  // for a later call
  }
  return false;
}

template <class Config>
machine<Config>& attend(state<Config>& s, machine<Config>& m, core::mobility call) noexcept {
  const unsigned requests = m.lease.answer();
  if ((requests & core::request::revoked) != 0) {
    machine<Config>& resumed = regain(s, m, call);
    if (&resumed != &m) {
      return resumed;
    }
  }
  if (call == core::mobility::may_move) {
    return is_asked(m, requests, core::request::give_way) ? give_way(s, m) : m;
  }
  if (give_up_if_asked(s, m, requests)) {
    await_turn(s, m, patience::endless);
  }
  return m;
}

// In the signal handler, the goroutine could go on without a P. It does so as a last resort.
template <class Config>
void answer_interrupt(state<Config>& s, machine<Config>& m) noexcept {
  if (!m.lease.enter()) {
    const unsigned requests = m.lease.answer();
    bool holds = (requests & core::request::revoked) == 0 || await_turn(s, m, patience::limited);
    if (holds && give_up_if_asked(s, m, requests)) {
      holds = await_turn(s, m, patience::limited);
    }
    if (!holds) {
      m.lease.post(core::request::revoked);
      if (m.handle.interrupts_only_running_code()) {
        m.handle.interrupt();
      }
    }
  }
  m.lease.leave();
}

}  // namespace gmpsched::sched
