// sysmon's means: taking a P from an M that runs user code, and asking an M to give way.
#pragma once

#include <cstdint>

#include "gmpsched/sched/requests.hpp"
#include "gmpsched/sched/transaction.hpp"
#include "gmpsched/sched/watchdog.hpp"

namespace gmpsched::sched {

// ThreadSanitizer holds signals back until a call that it intercepts, which may never come.
template <class Config>
inline constexpr bool sends_signals =
    Config::preempt_policy::uses_signal && (!os::thread_sanitized || Config::platform::is_virtual);

enum class seizure : std::uint8_t {
  blocked,  // the M gets in line only when it notices
  slice,    // the M has not answered the signal, and goes to the back of the line
  loan,     // it goes to the front, and may well get the P back before it notices
  freeze,   // likewise, but it is not signalled
};

// From now on every M runs a real fence at each entry to the library. One that is inside already
// ran none, but its mark is visible long before sysmon looks again.
template <class Config>
void do_without_heavy_fence(state<Config>& s) noexcept {
  const transaction t(s);
  s.lacks_heavy_fence.set(true);
  for (machine<Config>* m = s.machines.get(); m != nullptr; m = m->older) {
    m->lease.post(core::request::fence);
  }
}

// Returns whether the P was taken. It is not if the M has entered the library since sysmon saw it
// in `m.seen.turn`, or if `in_blocking` is no longer `declared`. A loan is for `woken`.
template <class Config>
bool seize(state<Config>& s, processor<Config>& p, machine<Config>& m, seizure why, bool declared,
           core::goroutine_chain woken = {}) noexcept {
  if (m.lease.inside()) {
    return false;
  }
  if (!m.lease.template challenge<typename Config::platform>()) {
    do_without_heavy_fence(s);
    return false;
  }
  transaction t(s);
  const bool unchanged = m.turns.get() == m.seen.turn && m.in_blocking.get() == declared;
  if (p.owner.get() != &m || !unchanged || !m.lease.revoke()) {
    return false;
  }
  t.unbind(m, why == seizure::blocked ? activity::blocked : activity::preempted);
  switch (why) {
    case seizure::blocked:
      m.asked_turn.set(0);
      s.handoffs.add(1);
      p.meter.trace.record(trace_kind::handoff, m.running->g->id);
      note_blocked(s, m);
      break;
    case seizure::slice:
      m.asked_turn.set(0);
      if (!sends_signals<Config> && !can_grow(s)) {
        // No handler will ask for this, and only a safepoint can free a thread for the queue.
        m.asked_turn.set(m.seen.turn);
        m.lease.post(core::request::give_way);
      }
      m.slice_start.set(m.seen.last_cpu);
      s.preempted.push_back(m);
      count_preemption(s, p, m);
      break;
    case seizure::loan:
      p.begin_loan();
      p.wake_all(woken);
      p.book.slice_start = m.seen.last_seen;
      s.preempted.push_front(m);
      break;
    case seizure::freeze:
      m.frozen_out_of = p.id;
      s.preempted.push_front(m);
      break;
  }
  // A signal that does not wait for the thread to run would break the call that it is blocked in.
  const bool harmless = why != seizure::blocked || m.handle.interrupts_only_running_code();
  if (sends_signals<Config> && !declared && why != seizure::freeze && harmless) {
    m.handle.interrupt();
  }
  t.start(p);
  t.match_preempted();
  return true;
}

// Under the lock, because the thread could otherwise end meanwhile.
template <class Config>
void interrupt(state<Config>& s, machine<Config>& m) noexcept {
  if constexpr (sends_signals<Config>) {
    const transaction t(s);
    if (m.doing.get() != activity::retired && !m.in_blocking.get()) {
      m.handle.interrupt();
    }
  }
}

template <class Config>
void ask(machine<Config>& m, unsigned requests) noexcept {
  m.asked_turn.set(m.seen.turn);
  m.lease.post(requests);
}

}  // namespace gmpsched::sched
