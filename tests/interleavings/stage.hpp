// A real `sched::state`, whose Ms search, sleep and wake with the real code but only pretend to run
// goroutines. Each of those computes to the end, so an M cannot cover for a wake-up that was lost.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <span>
#include <string_view>

#include "cargo.hpp"
#include "gmpsched/policy/queue/ring.hpp"
#include "gmpsched/policy/steal/half.hpp"
#include "gmpsched/sched/lookout.hpp"
#include "gmpsched/sched/search.hpp"
#include "platform.hpp"

// No stack is made here, and the real class would probe the kernel anew in each execution.
template <>
class gmpsched::sched::stack_guards<interleavings::platform> {};

namespace interleavings {

namespace core = gmpsched::core;
namespace os = gmpsched::os;
namespace sched = gmpsched::sched;

// Something for the watchman to sleep in. It has no descriptors.
class empty_poller {
 public:
  static void want(int /*fd*/, unsigned /*events*/) {}
  static void remove(int /*fd*/) {}
  void interrupt() { interrupted_.notify(); }

  std::size_t wait(nanos deadline, std::span<gmpsched::poller::event> /*out*/) {
    interrupted_.wait_until(deadline);
    return 0;
  }

 private:
  event interrupted_;
};

struct policies {
  using queue_policy = gmpsched::queue::ring<4>;
  using steal_policy = gmpsched::steal::half;
  using poller_policy = empty_poller;
};

using config = sched::config<policies, platform>;

// No user code runs, so nothing calls the scheduler through `core::runtime`.
struct bare_state final : sched::state<config> {
  using state::state;

  core::worker& attend(core::worker& self, core::mobility) noexcept override { return self; }
  void interrupted(core::worker&) noexcept override {}
  void begin_blocking(core::worker&) noexcept override {}
  void back_off(unsigned) noexcept override {}
  core::goroutine* allocate(core::worker*) noexcept override { return nullptr; }
  void deallocate(core::goroutine&) noexcept override {}
  void spawn(core::worker*, core::goroutine&) noexcept override {}
  void ready(core::worker*, core::actor&) noexcept override {}
  core::worker& park(core::worker& self, nanos) noexcept override { return self; }
  core::worker& yield(core::worker& self) noexcept override { return self; }
  void trace_region(core::worker&, std::string_view, bool) noexcept override {}
  core::poll_registration watch(int, core::poll_listener&) noexcept override { return {}; }
  nanos now() noexcept override { return 0; }
  bool overloaded() noexcept override { return false; }
};

// How an M and its P begin.
enum class role {
  busy,       // in a goroutine
  searching,  // it has just been woken, or has run out of work
  resting,    // it has just let go of its P
};

class stage : public scenario {
 public:
  void verify() override {
    require(s.searching.load(std::memory_order_relaxed) == 0, "the count of searchers comes to 0");
    require(s.orphans.empty(), "no P waits for a thread while an M is idle");
  }

 protected:
  using machine = sched::machine<config>;

  static constexpr nanos the_end = os::second / 2;

  // An M and a P for each role.
  explicit stage(std::initializer_list<role> roles) : s(settings()) {
    s.procs.set(roles.size());
    s.procs_made.set(roles.size());
    s.threads.set(roles.size());
    for (std::size_t id = 0; const role each : roles) {
      s.processors[id] = std::make_unique<sched::processor<config>>(id, s.global);
      machines[id] = std::make_unique<machine>();
      cast(*s.processors[id], *machines[id], each);
      ++id;
    }
  }

  // The life of an M's thread, as in machine_main.hpp.
  void serve(std::size_t id) {
    machine& m = *machines[id];
    if (!starts_with_processor_[id] && !sched::await_processor(s, m)) {
      return;
    }
    do {
      while (const core::goroutine* const g = sched::find_work(s, m)) {
        m.p->turns.add(1);
        goroutines.take(g);
        sleep_until(the_end);
      }
    } while (sched::await_processor(s, m));
  }

  // sysmon's part in the protocol.
  void keep_lookout() {
    sched::lookout<config> lookout;
    while (!s.exiting.get()) {
      s.sysmon_wakeup.wait_until(s.lookout.get() ? lookout.look(s, now()) : never);
    }
  }

  // Every goroutine must have started once all threads have done what they can by `deadline`.
  void finish_by(nanos deadline) {
    sleep_until(deadline + 1);
    goroutines.require_all_taken();
    stop_exploring();
    sched::transaction t(s);
    s.current_phase.set(sched::phase::frozen);
    s.exiting.set(true);
    for (const auto& m : std::span(machines).first(s.procs.get())) {
      t.notify(m->wakeup);
    }
    t.notify(s.sysmon_wakeup);
    t.interrupt_poller();
  }

  cargo goroutines;
  bare_state s;
  std::array<std::unique_ptr<machine>, max_threads> machines;

 private:
  static gmpsched::options settings() {
    gmpsched::options chosen;
    chosen.spin = std::chrono::nanoseconds(0);  // spinning takes no time here, and would not end
    return chosen;
  }

  void cast(sched::processor<config>& p, machine& m, role as) {
    m.home = &s;
    starts_with_processor_[p.id] = as != role::resting;
    {
      sched::transaction t(s);
      if (as == role::resting) {
        t.make_idle(p);
        sched::rest(s, t, m);
      } else {
        t.give_to_search(p, m);
      }
    }
    if (as == role::busy) {
      sched::end_search(s, m);
    }
  }

  std::array<bool, max_threads> starts_with_processor_{};
};

}  // namespace interleavings
