// Moving Ps and Ms between the scheduler's lists, under its lock.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <span>

#include "gmpsched/sched/state.hpp"

namespace gmpsched::sched {

// Whether another thread may be made.
template <class Config>
bool can_grow(const state<Config>& s) noexcept {
  return s.threads.get() < s.settings.max_threads && !s.thread_refused.get();
}

// Holds the lock for as long as it lives, and wakes threads only after letting go.
template <class Config>
class transaction {
 public:
  using platform = typename Config::platform;

  [[gnu::noinline]] explicit transaction(state<Config>& s) noexcept : s_(s) { s_.lock.lock(); }
  transaction(const transaction&) = delete;
  transaction& operator=(const transaction&) = delete;

  [[gnu::noinline]] ~transaction() {
    s_.lock.unlock();
    for (typename platform::event* const event : std::span(events_).first(event_count_)) {
      event->notify();
    }
    if (interrupts_poller_) {
      s_.poller->interrupt();
    }
  }

  // The event must live as long as the scheduler.
  void notify(typename platform::event& event) noexcept {
    if (event_count_ < events_.size()) {
      events_[event_count_++] = &event;
    } else {
      event.notify();
    }
  }

  void interrupt_poller() noexcept { interrupts_poller_ = true; }

  // The one that was busy last, or null.
  processor<Config>* take_idle_processor() noexcept {
    processor<Config>* const p = s_.idle_procs.pop_front();
    if (p != nullptr) {
      activate(*p);
    }
    return p;
  }

  void take_idle_processor(processor<Config>& p) noexcept {
    s_.idle_procs.remove(p);
    activate(p);
  }

  void make_idle(processor<Config>& p) noexcept {
    set_searching(p, false);
    p.end_loan();
    p.meter.set_busy(false);
    p.book.served_a_thread = false;
    p.book.threads_were_waiting = false;
    s_.idle_procs.push_front(p);
  }

  // The M is on no list.
  void give_to_search(processor<Config>& p, machine<Config>& m) noexcept {
    set_searching(p, true);
    bind(p, m);
  }

  processor<Config>& unbind(machine<Config>& m, activity next) noexcept {
    processor<Config>& p = *std::exchange(m.p, nullptr);
    p.owner.set(nullptr);
    p.nudge();
    p.meter.stopped(next);
    m.doing.set(next);
    if (next == activity::parked) {
      m.blocked_since.set(0);
    }
    return p;
  }

  // Passes the P to the preempted M whose turn it is. There is one.
  [[gnu::noinline]] void resume_preempted(processor<Config>& p) noexcept {
    machine<Config>& m = *s_.preempted.pop_front();
    set_searching(p, false);
    p.end_loan();
    p.book.served_a_thread = true;
    p.meter.set_busy(true);
    p.meter.trace.record_run(*m.running->g);
    bind(p, m);
    s_.resumptions.add(1);
    notify(m.wakeup);
    notify(s_.sysmon_wakeup);  // a timer on this P may now need it lent
  }

  // Finds an M for a P that has none: an idle one, else a new one, else a preempted one.
  [[gnu::noinline]] void start(processor<Config>& p) noexcept {
    if (!s_.running()) {
      if (s_.current_phase.get() == phase::draining && !s_.preempted.empty()) {
        resume_preempted(p);
      } else {
        make_idle(p);
      }
    } else if (machine<Config>* const m = s_.idle_machines.pop_front()) {
      give_to_search(p, *m);
      notify(m->wakeup);
    } else if (machine<Config>* const watchman = s_.watchman.get();
               watchman != nullptr && watchman->p == nullptr) {
      give_to_search(p, *watchman);
      interrupt_poller();
    } else if (!can_grow(s_) && !s_.preempted.empty()) {
      resume_preempted(p);
    } else {
      set_searching(p, true);
      p.meter.set_busy(false);
      p.orphaned_at = platform::now();
      s_.orphans.push_back(p);
      notify(s_.janitor_wakeup);
    }
  }

  // Keeps the invariant that no P is idle while a preempted M waits for one.
  [[gnu::noinline]] void match_preempted() noexcept {
    while (!s_.preempted.empty() && s_.current_phase.get() != phase::frozen) {
      processor<Config>* p = take_idle_processor();
      if (p == nullptr && !can_grow(s_)) {
        p = s_.orphans.pop_front();
      }
      if (p == nullptr) {
        return;
      }
      resume_preempted(*p);
    }
  }

 private:
  void activate(processor<Config>& p) noexcept {
    p.nudge();
    s_.activations.add(1);
    if (std::exchange(s_.sysmon_asleep, false)) {
      notify(s_.sysmon_wakeup);
    }
  }

  void bind(processor<Config>& p, machine<Config>& m) noexcept {
    p.owner.set(&m);
    m.p = &p;
    m.doing.set(activity::active);
    if (!std::exchange(m.frozen_out_of, std::nullopt)) {
      m.blocked_since.set(0);
    }
  }

  void set_searching(processor<Config>& p, bool searching) noexcept {
    if (std::exchange(p.searching, searching) == searching) {
      return;
    }
    if (searching) {
      s_.searching.fetch_add(1, std::memory_order_relaxed);
    } else {
      s_.searching.fetch_sub(1, std::memory_order_relaxed);
    }
  }

  state<Config>& s_;
  std::array<typename platform::event*, 3> events_{};
  std::size_t event_count_ = 0;
  bool interrupts_poller_ = false;
};

}  // namespace gmpsched::sched
