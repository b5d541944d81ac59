// sysmon's judgement of running goroutines: which are blocked, which have had their slice, and
// whose P can be lent.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>

#include "gmpsched/policy/preempt/concept.hpp"
#include "gmpsched/sched/lookout.hpp"
#include "gmpsched/sched/seize.hpp"

namespace gmpsched::sched {

// One of sysmon's looks.
struct current_look {
  void again_by(os::nanos time) noexcept { next = std::min(next, time); }

  os::nanos now = 0;
  os::nanos next = os::never;
  bool hurry = false;  // it has acted, and is likely to have to again
};

template <class Config>
class overseer {
 public:
  overseer(state<Config>& s, current_look& look) : s_(s), look_(look) {}

  void look_at_processors() noexcept {
    long_runners_ = 0;
    for (const auto& p : s_.active()) {
      if (machine<Config>* const m = p->owner.get()) {
        p->nudge();
        p->rough_time.set(look_.now);
        inspect(*p, *m);
      }
    }
  }

  // Covers for Ps that are too busy to poll. It follows look_at_processors().
  void poll() noexcept {
    if (!poller_unattended(s_) || !s_.running()) {
      return;
    }
    const bool lending = long_runners_ == s_.procs.get();
    const core::goroutine_chain woken =
        poll_if_due(s_, look_.now, lending ? 0 : 2 * busy_poll_period);
    if (lending) {
      look_.again_by(look_.now + os::millisecond);
    }
    if (woken.empty()) {
      return;
    }
    machine<Config>* const m = lending ? lender_->owner.get() : nullptr;
    if (m == nullptr || !seize(s_, *lender_, *m, seizure::loan, false, woken)) {
      inject(s_, woken);
    }
  }

 private:
  // An undeclared call shorter than this costs less than a hand-off would.
  static constexpr os::nanos shortest_block = 200 * os::microsecond;
  // A CPU timer fires at a kernel tick, and they are up to 10 ms apart.
  static constexpr os::nanos signal_patience = sends_signals<Config> ? 20 * os::millisecond : 0;

  void inspect(processor<Config>& p, machine<Config>& m) noexcept {
    const sighting before = m.seen;
    note(m);
    const bool declared = m.in_blocking.get();
    if (s_.current_phase.get() == phase::frozen) {
      seize(s_, p, m, declared ? seizure::blocked : seizure::freeze, declared);
      look_.hurry = true;
      return;
    }
    if (!s_.running()) {
      ask(m, core::request::give_way);
    }
    const bool same_turn = m.seen.turn == before.turn;
    // A run of short calls uses little CPU time, so its slice is counted on the wall clock.
    const bool one_long_call = m.seen.blocking_call == before.blocking_call;
    const bool many_calls = look_.now - m.seen.first_seen >= s_.time_slice() && others_wait_for(p);
    if (declared && same_turn && (one_long_call || many_calls)) {
      look_.hurry = seize(s_, p, m, seizure::blocked, true) || look_.hurry;
    } else if (same_turn) {
      judge(p, m, !declared && is_blocked(m, before));
    }
    if (declared) {
      look_.again_by(look_.now + shortest_block);
    }
  }

  void note(machine<Config>& m) noexcept {
    sighting& seen = m.seen;
    const std::uint64_t turn = m.turns.get();
    seen.blocking_call = m.blocking_calls.get();
    seen.last_seen = look_.now;
    seen.last_cpu = m.handle.cpu_time();
    if (std::exchange(seen.turn, turn) != turn) {
      seen.first_seen = look_.now;
      seen.first_cpu = seen.last_cpu;
      m.slice_start.set(seen.last_cpu);
      m.blocked_since.set(0);
    }
  }

  [[nodiscard]] bool is_blocked(const machine<Config>& m, const sighting& before) const noexcept {
    const bool clock_stopped =
        2 * (m.seen.last_cpu - before.last_cpu) < look_.now - before.last_seen;
    return clock_stopped && look_.now - m.seen.first_seen >= shortest_block && !m.lease.inside() &&
           !m.handle.waits_for_core();
  }

  preempt::action decide(os::nanos used, bool blocked) noexcept {
    const preempt::action action = policy_.decide(preempt::observation{
        .used = std::chrono::nanoseconds(used),
        .time_slice = s_.settings.time_slice,
        .blocked = blocked,
    });
    const bool possible =
        Config::preempt_policy::uses_signal && (thread_available() || !s_.preempted.empty());
    return action == preempt::action::interrupt && !possible ? preempt::action::ask : action;
  }

  // Slices are in CPU time, so a thread that the OS keeps waiting is not preempted for it.
  void judge(processor<Config>& p, machine<Config>& m, bool blocked) noexcept {
    const os::nanos used = m.seen.last_cpu - m.slice_start.get();
    const preempt::action action = decide(used, blocked);
    if (action == preempt::action::hand_off) {
      look_.hurry = seize(s_, p, m, seizure::blocked, false) || look_.hurry;
      return;
    }
    if (blocked) {
      const transaction t(s_);
      if (p.owner.get() == &m) {  // it may have parked since, which also puts a thread to sleep
        note_blocked(s_, m);
      }
    } else {
      m.blocked_since.set(0);
    }
    if (used < s_.time_slice()) {
      look_.again_by(os::later_by(look_.now, std::max(s_.time_slice() - used, lookout_pause)));
    }
    const bool lent = !blocked && lend_if_needed(p, m);
    if (action == preempt::action::leave || !others_wait_for(p)) {
      return;
    }
    if (action == preempt::action::ask) {
      ask(m, core::request::give_way);
    } else if (!lent && has_ignored_signal(m, used)) {
      seize(s_, p, m, seizure::slice, false);
    } else {
      // The thread stops itself when the signal arrives. If the P were taken first, both threads
      // would run until then.
      ask(m, core::request::give_way | core::request::give_up);
      interrupt(s_, m);
    }
    look_.again_by(look_.now + os::millisecond);
  }

  // A goroutine that has just woken need not wait behind one that has had a whole slice already.
  bool lend_if_needed(processor<Config>& p, machine<Config>& m) noexcept {
    if (!s_.running() || !s_.idle_procs.empty() || is_crowded(s_) || !thread_available() ||
        decide(m.seen.last_cpu - m.seen.first_cpu, false) != preempt::action::interrupt) {
      return false;
    }
    ++long_runners_;
    lender_ = &p;
    const os::nanos due = p.timers.earliest();
    if (due <= look_.now && seize(s_, p, m, seizure::loan, false)) {
      return true;
    }
    look_.again_by(due <= look_.now ? look_.now + lookout_pause : due);
    return false;
  }

  [[nodiscard]] bool has_ignored_signal(const machine<Config>& m, os::nanos used) const noexcept {
    const bool asked = m.lease.has(core::request::give_up) || !sends_signals<Config>;
    return asked && used - signal_patience >= s_.time_slice();
  }

  [[nodiscard]] bool thread_available() const noexcept {
    return !s_.idle_machines.empty() || s_.watchman.get() != nullptr || can_grow(s_);
  }

  [[nodiscard]] bool others_wait_for(const processor<Config>& p) const noexcept {
    if (!s_.preempted.empty() || !s_.running()) {
      return !s_.preempted.empty();
    }
    const bool shared_work = !s_.global.empty() || p.timers.earliest() <= look_.now;
    return p.queue.size() > 0 || p.on_loan.get() || (s_.idle_procs.empty() && shared_work);
  }

  state<Config>& s_;
  current_look& look_;
  typename Config::preempt_policy policy_;
  std::size_t long_runners_ = 0;         // Ps that could be lent, in this look
  processor<Config>* lender_ = nullptr;  // one of them
};

}  // namespace gmpsched::sched
