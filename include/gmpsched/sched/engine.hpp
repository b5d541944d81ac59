// A running scheduler: its state, its threads, and the policy-free interface to both.
#pragma once

#include <atomic>
#include <csignal>
#include <optional>
#include <stdexcept>
#include <system_error>

#include "gmpsched/core/signal_filters.hpp"
#include "gmpsched/os/signal.hpp"
#include "gmpsched/sched/janitor.hpp"
#include "gmpsched/sched/operations.hpp"
#include "gmpsched/sched/requests.hpp"
#include "gmpsched/sched/statistics.hpp"
#include "gmpsched/sched/sysmon.hpp"
#include "gmpsched/sched/world.hpp"

namespace gmpsched::sched {

template <class Config>
class engine final : public state<Config> {
 public:
  explicit engine(const options& resolved) : state<Config>(resolved) {
    if (os::shadow_stack_enabled()) {
      throw std::runtime_error("gmpsched: goroutines cannot run with a hardware shadow stack");
    }
    if constexpr (sends_signals<Config>) {
      preemption_hook_.emplace(resolved.preempt_signal, &core::handle_preemption);
    }
    this->lacks_heavy_fence.set(!platform::enable_heavy_fence());
    make_processors(*this, resolved.procs);
    resize(*this, resolved.procs);
    start_threads();
  }

  engine(const engine&) = delete;
  engine& operator=(const engine&) = delete;

  // No goroutine is left.
  ~engine() {
    dismiss_threads();
    for_each_thread([](auto& thread) { thread.join(); });
    for (unsigned attempt = 0; this->visitors.load(std::memory_order_acquire) > 0; ++attempt) {
      platform::back_off(attempt);
    }
    os::happens_after(static_cast<state<Config>*>(this));
  }

  // In place of destruction, when goroutines were abandoned. Each thread ends once it can.
  void abandon_threads() noexcept {
    dismiss_threads();
    for_each_thread([](auto& thread) { thread.detach(); });
  }

  [[nodiscard]] statistics stats() const noexcept {
    statistics totals;
    totals.procs = this->procs.get();
    totals.threads = this->threads.get();
    totals.goroutines = live_goroutines(*this);
    totals.spawned = this->spawned_outside.load(std::memory_order_relaxed);
    totals.preemptions = this->preemptions.load(std::memory_order_relaxed);
    totals.handoffs = this->handoffs.get();
    for (const auto& p : this->ever_made()) {
      totals.spawned += p->spawned.get();
      totals.steals += p->steals.get();
      totals.stolen += p->stolen.get();
      totals.overflows += p->queue.overflows();
    }
    return totals;
  }

  core::worker& attend(core::worker& self, core::mobility call) noexcept override {
    const switch_point hidden(*this);
    return sched::attend(*this, own(self), call);
  }

  void interrupted(core::worker& self) noexcept override { answer_interrupt(*this, own(self)); }

  void begin_blocking(core::worker& self) noexcept override {
    const switch_point hidden(*this);
    own(self).blocking_calls.add(1);
    if (this->sysmon_dozing.get()) {
      this->sysmon_dozing.set(false);
      this->sysmon_wakeup.notify();
    }
  }

  core::goroutine* allocate(core::worker* self) noexcept override {
    const os::unobserved hidden;
    return self != nullptr ? own(*self).p->dead.take(this->goroutines)
                           : this->goroutines.take_one();
  }

  void deallocate(core::goroutine& unused) noexcept override {
    const os::unobserved hidden;
    core::goroutine_chain one;
    one.push_back(unused);
    this->goroutines.give_batch(one);
  }

  // The four hot calls are flattened: after a switch the processor mispredicts every return, so
  // each frame between the user and the switch is dear. What is rare is marked `noinline`.

  [[gnu::flatten]] void spawn(core::worker* self, core::goroutine& g) noexcept override {
    const os::unobserved hidden;
    if (self != nullptr) {
      sched::spawn(*this, own(*self), g);
    } else {
      spawn_from_outside(*this, g);
    }
  }

  [[gnu::flatten]] void ready(core::worker* self, core::actor& waiter) noexcept override {
    const os::unobserved hidden;
    if (self != nullptr && waiter.pinned_to == nullptr) {
      offer(*this, own(*self).p->queue.push_next(*waiter.g));
    } else {
      ready_from_outside(*this, waiter);
    }
  }

  [[gnu::flatten]] core::worker& park(core::worker& self, os::nanos deadline) noexcept override {
    const switch_point hidden(*this);
    return sched::park(*this, own(self), deadline);
  }

  [[gnu::flatten]] core::worker& yield(core::worker& self) noexcept override {
    const switch_point hidden(*this);
    return sched::yield(*this, own(self));
  }

  core::poll_registration watch(int fd, core::poll_listener& listener) noexcept override {
    const os::unobserved hidden;
    const core::poll_registration registration = this->poller->add(fd, listener);
    wake_if_needed(*this);
    return registration;
  }

  std::weak_ptr<core::poll_registry> registry() noexcept override { return this->poller; }

  os::nanos now() noexcept override { return platform::now(); }

 private:
  using platform = typename Config::platform;

  // Tells ThreadSanitizer that stop_the_world may run between the two sides of this call.
  class switch_point {
   public:
    explicit switch_point(state<Config>& s) noexcept : s_(s) {
      os::happens_before(&s_);
      os::stop_observing();
    }

    switch_point(const switch_point&) = delete;
    switch_point& operator=(const switch_point&) = delete;

    ~switch_point() {
      os::resume_observing();
      os::happens_after(&s_.current_phase);
    }

   private:
    state<Config>& s_;
  };

  static machine<Config>& own(core::worker& self) noexcept {
    return static_cast<machine<Config>&>(self);
  }

  template <class Service>
  static void* serve(void* service) noexcept {
    static_cast<Service*>(service)->run();
    return nullptr;
  }

  void start_threads() {
    std::errc error = janitor_.add_thread();
    if (error == std::errc()) {
      error = sysmon_thread_.start("gmp-sysmon", &serve<sysmon<Config>>, &sysmon_);
    }
    if (error == std::errc()) {
      error = janitor_thread_.start("gmp-janitor", &serve<janitor<Config>>, &janitor_);
    }
    if (error != std::errc()) {
      dismiss_threads();
      for_each_thread([](auto& thread) { thread.join(); });
      throw std::system_error(std::make_error_code(error), "gmpsched: cannot start a thread");
    }
  }

  // The janitor goes first, after which the set of threads is fixed.
  void dismiss_threads() noexcept {
    {
      const os::unobserved hidden;
      transaction<Config> t(*this);
      this->exiting.set(true);
      enter_phase(*this, t, phase::draining);
      t.notify(this->janitor_wakeup);
      t.interrupt_poller();
      for (machine<Config>* m = this->idle_machines.front(); m != nullptr; m = m->next) {
        t.notify(m->wakeup);
      }
    }
    janitor_thread_.join();
  }

  // sysmon comes last: it ends only once every P is idle.
  template <class Function>
  void for_each_thread(Function function) noexcept {
    for (machine<Config>* m = this->machines.get(); m != nullptr; m = m->older) {
      function(m->os_thread);
    }
    this->sysmon_wakeup.notify();
    function(sysmon_thread_);
  }

  os::signal_hook overflow_hook_{SIGSEGV, &core::report_stack_overflow};
  std::optional<os::signal_hook> preemption_hook_;
  sysmon<Config> sysmon_{*this};
  janitor<Config> janitor_{*this};
  typename platform::thread sysmon_thread_;
  typename platform::thread janitor_thread_;
};

}  // namespace gmpsched::sched
