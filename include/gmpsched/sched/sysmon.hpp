// sysmon: the thread that holds no P and watches those that do. It never allocates and makes no
// thread, because a goroutine that it has preempted may hold any lock in the process.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "gmpsched/policy/preempt/concept.hpp"
#include "gmpsched/sched/lookout.hpp"
#include "gmpsched/sched/seize.hpp"
#include "gmpsched/sched/stall.hpp"

namespace gmpsched::sched {

template <class Config>
class sysmon {
 public:
  explicit sysmon(state<Config>& s) : s_(s) {}

  void run() noexcept {
    const os::unobserved hidden;
    os::nanos pause = shortest_pause;
    for (;;) {
      now_ = platform::now();
      next_look_ = os::never;
      hurry_ = false;
      look();
      if (sleep_while_idle()) {
        pause = shortest_pause;
      } else if (s_.exiting.get() && s_.all_idle()) {
        return;
      } else {
        pause = hurry_ ? shortest_pause : std::min({2 * pause, longest_pause, s_.time_slice()});
        pause = nap(std::max(pause, shortest_pause));
      }
    }
  }

 private:
  using platform = typename Config::platform;

  static constexpr os::nanos shortest_pause = 20 * os::microsecond;
  static constexpr os::nanos longest_pause = 10 * os::millisecond;
  // An undeclared call shorter than this costs less than a hand-off would.
  static constexpr os::nanos shortest_block = 200 * os::microsecond;
  // How long a P waits for the janitor, which may be stuck on the allocator's lock.
  static constexpr os::nanos orphan_patience = 5 * os::millisecond;
  // A CPU timer fires at a kernel tick, and they are up to 10 ms apart.
  static constexpr os::nanos signal_patience = sends_signals<Config> ? 20 * os::millisecond : 0;

  void look() noexcept {
    long_runners_ = 0;
    for (const auto& p : s_.active()) {
      if (machine<Config>* const m = p->owner.get()) {
        p->nudge();
        p->rough_time.set(now_);
        inspect(*p, *m);
      }
    }
    if (s_.lookout.get()) {
      look_again_by(lookout_.look(s_, now_));
    }
    poll();
    rescue_orphans();
    chase_strays();
    stall_.retry_stackless(s_);
  }

  void look_again_by(os::nanos time) noexcept { next_look_ = std::min(next_look_, time); }

  // Returns the pause to go on from.
  os::nanos nap(os::nanos pause) noexcept {
    const os::nanos until = std::max(std::min(now_ + pause, next_look_), now_ + shortest_pause);
    s_.sysmon_dozing.set(until - now_ > lookout_pause);
    const bool woken = s_.sysmon_wakeup.wait_until(until);
    const bool for_blocking_call = woken && !s_.sysmon_dozing.get();
    return for_blocking_call ? shortest_pause : pause;
  }

  // Only after a whole pause in which no P was woken, so that a program which is idle for moments
  // does not wake sysmon each time.
  bool sleep_while_idle() noexcept {
    const std::uint64_t activations = s_.activations.get();
    if (std::exchange(activations_, activations) != activations || has_strays_ ||
        s_.lookout.get() || !s_.stackless.empty()) {
      return false;
    }
    {
      const transaction t(s_);
      if (!s_.all_idle() || s_.exiting.get()) {
        return false;
      }
      s_.sysmon_asleep = true;
    }
    // Nothing tells us when another thread ends, so a verdict that hangs on one is tried again,
    // ever more rarely.
    for (os::nanos pause = 10 * longest_pause;; pause = std::min(4 * pause, os::never / 8)) {
      const bool settled = stall_.check_for_deadlock(s_);
      if (s_.sysmon_wakeup.wait_until(settled ? os::never : platform::now() + pause)) {
        return true;
      }
    }
  }

  void inspect(processor<Config>& p, machine<Config>& m) noexcept {
    const sighting before = m.seen;
    note(m);
    const bool declared = m.in_blocking.get();
    if (s_.current_phase.get() == phase::frozen) {
      seize(s_, p, m, declared ? seizure::blocked : seizure::freeze, declared);
      hurry_ = true;
      return;
    }
    if (!s_.running()) {
      ask(m, core::request::give_way);
    }
    const bool same_turn = m.seen.turn == before.turn;
    // A run of short calls uses little CPU time, so its slice is counted on the wall clock.
    const bool one_long_call = m.seen.blocking_call == before.blocking_call;
    const bool many_calls = now_ - m.seen.first_seen >= s_.time_slice() && others_wait_for(p);
    if (declared && same_turn && (one_long_call || many_calls)) {
      hurry_ = seize(s_, p, m, seizure::blocked, true) || hurry_;
    } else if (same_turn) {
      judge(p, m, !declared && is_blocked(m, before));
    }
    if (declared) {
      look_again_by(now_ + shortest_block);
    }
  }

  void note(machine<Config>& m) noexcept {
    sighting& seen = m.seen;
    const std::uint64_t turn = m.turns.get();
    seen.blocking_call = m.blocking_calls.get();
    seen.last_seen = now_;
    seen.last_cpu = m.handle.cpu_time();
    if (std::exchange(seen.turn, turn) != turn) {
      seen.first_seen = now_;
      seen.first_cpu = seen.last_cpu;
      m.slice_start.set(seen.last_cpu);
      m.blocked_since.set(0);
    }
  }

  [[nodiscard]] bool is_blocked(const machine<Config>& m, const sighting& before) const noexcept {
    const bool clock_stopped = 2 * (m.seen.last_cpu - before.last_cpu) < now_ - before.last_seen;
    return clock_stopped && now_ - m.seen.first_seen >= shortest_block && !m.lease.inside() &&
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
      hurry_ = seize(s_, p, m, seizure::blocked, false) || hurry_;
      return;
    }
    if (blocked) {
      note_blocked(s_, m);
    } else {
      m.blocked_since.set(0);
    }
    if (used < s_.time_slice()) {
      look_again_by(os::later_by(now_, std::max(s_.time_slice() - used, lookout_pause)));
    }
    const bool lent = !blocked && lend_if_needed(p, m);
    if (action == preempt::action::leave || !others_wait_for(p)) {
      return;
    }
    if (action == preempt::action::ask) {
      ask(m, core::request::give_way);
    } else if (!lent) {
      // The thread stops itself when the signal arrives. If the P were taken first, both threads
      // would run until then.
      const bool ignored = m.lease.has(core::request::give_up) || !sends_signals<Config>;
      if (ignored && used - signal_patience >= s_.time_slice()) {
        seize(s_, p, m, seizure::slice, false);
      } else {
        ask(m, core::request::give_way | core::request::give_up);
        interrupt(s_, m);
      }
    } else {
      ask(m, core::request::give_way | core::request::give_up);
    }
    look_again_by(now_ + os::millisecond);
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
    if (due <= now_ && seize(s_, p, m, seizure::loan, false)) {
      return true;
    }
    look_again_by(due <= now_ ? now_ + lookout_pause : due);
    return false;
  }

  // Covers for Ps that are too busy to poll.
  void poll() noexcept {
    if (!poller_unattended(s_) || !s_.running()) {
      return;
    }
    const bool lending = long_runners_ == s_.procs.get();
    const core::goroutine_chain woken = poll_if_due(s_, now_, lending ? 0 : 2 * busy_poll_period);
    if (lending) {
      look_again_by(now_ + os::millisecond);
    }
    if (woken.empty()) {
      return;
    }
    machine<Config>* const m = lending ? lender_->owner.get() : nullptr;
    if (m == nullptr || !seize(s_, *lender_, *m, seizure::loan, false, woken)) {
      inject(s_, woken);
    }
  }

  [[nodiscard]] bool thread_available() const noexcept {
    return !s_.idle_machines.empty() || s_.watchman.get() != nullptr || can_grow(s_);
  }

  [[nodiscard]] bool others_wait_for(const processor<Config>& p) const noexcept {
    if (!s_.preempted.empty() || !s_.running()) {
      return !s_.preempted.empty();
    }
    const bool shared_work = !s_.global.empty() || p.timers.earliest() <= now_;
    return p.queue.size() > 0 || (s_.idle_procs.empty() && shared_work);
  }

  void rescue_orphans() noexcept {
    if (s_.orphans.empty()) {
      return;
    }
    transaction t(s_);
    for (processor<Config>* p = s_.orphans.front();
         p != nullptr && now_ - p->orphaned_at >= orphan_patience;) {
      processor<Config>& orphan = *std::exchange(p, p->next);
      orphan.wake_all(orphan.timers.expire(now_));
      orphan.queue.move_all_to_global();  // where the Ps that have threads will find them
      if (!s_.preempted.empty()) {
        s_.orphans.remove(orphan);
        t.resume_preempted(orphan);
      }
    }
    look_again_by(now_ + orphan_patience);
  }

  // Without CPU timers, a thread that has lost its P is signalled once it is seen to run.
  void chase_strays() noexcept {
    has_strays_ = false;
    if (!sends_signals<Config> || !s_.lacks_cpu_timers.get()) {
      return;
    }
    for (machine<Config>* m = s_.machines.get(); m != nullptr; m = m->older) {
      if (m->doing.get() != activity::active && m->lease.has(core::request::revoked) &&
          !m->in_blocking.get()) {
        has_strays_ = true;
        const os::nanos cpu = m->handle.cpu_time();
        if (std::exchange(m->seen.last_cpu, cpu) != cpu && m->handle.waits_for_core()) {
          interrupt(s_, *m);
        }
      }
    }
  }

  state<Config>& s_;
  typename Config::preempt_policy policy_;
  lookout<Config> lookout_;
  stall_detector<Config> stall_;
  os::nanos now_ = 0;
  os::nanos next_look_ = os::never;
  std::uint64_t activations_ = 0;
  std::size_t long_runners_ = 0;         // Ps that could be lent, in this look
  processor<Config>* lender_ = nullptr;  // one of them
  bool hurry_ = false;                   // it has just acted, and is likely to have to again
  bool has_strays_ = false;
};

}  // namespace gmpsched::sched
