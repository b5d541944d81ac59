// A poller policy on socket pairs.
#pragma once

#include <cstddef>
#include <memory>
#include <thread>

#include "gmpsched/conformance/allocation.hpp"
#include "gmpsched/conformance/poller_rig.hpp"
#include "gmpsched/conformance/session.hpp"
#include "gmpsched/os/platform.hpp"

namespace gmpsched::conformance::detail {

inline constexpr os::nanos short_wait = 20 * os::millisecond;

// Calls `other` on a second thread, by which time `waiter` has most likely gone to sleep.
void during_wait(auto waiter, auto other) {
  first_error error;
  std::thread thread([&] {
    os::platform::sleep_for(short_wait);
    error.guard(other);
  });
  error.guard(waiter);
  thread.join();
  error.rethrow();
}

template <class Policy>
struct poller_checks {
  using rig = poller_rig<Policy>;

  // A second round, since a one-shot poller has to be armed again.
  static void reading(rig& r) {
    r.add(0);
    for (int round = 0; round < 2; ++round) {
      r.forget();
      r.want(0, poller::readable);
      send_block(r.socket(0).far);
      r.await(0, poller::readable, "readable", "data that arrived was not reported");
      drain(r.socket(0).near);
    }
    r.remove(0);
  }

  static void writing(rig& r) {
    r.add(0);
    while (send_block(r.socket(0).near)) {
    }
    r.forget();
    r.want(0, poller::writable);
    drain(r.socket(0).far);
    r.await(0, poller::writable, "writable", "room to write was not reported");
  }

  static void hanging_up(rig& r) {
    r.add(0);
    r.want(0, poller::readable);
    r.socket(0).far = os::descriptor();
    r.await(0, poller::readable | poller::unusual, "hang_up",
            "a hang-up was not reported as readable and unusual");
  }

  static void removing(rig& r) {
    r.add(0);
    r.add(1);
    r.want(0, poller::readable);
    r.want(1, poller::readable);
    r.forget();
    r.remove(0);
    send_block(r.socket(0).far);
    send_block(r.socket(1).far);
    r.await(1, poller::readable, "readable", "data that arrived was not reported");
    r.wait(poller::at_once);
    require(r.seen(0) == 0, "remove", "it reported a socket that had been removed");
  }

  static void crowding(rig& r) {
    for (std::size_t i = 0; i < rig::socket_count; ++i) {
      r.add(i);
      r.want(i, poller::readable);
      send_block(r.socket(i).far);
    }
    for (std::size_t i = 0; i < rig::socket_count; ++i) {
      r.await(i, poller::readable, "batch", "an event that found no room was never reported");
    }
  }

  static void adding_during_wait(rig& r) {
    during_wait(
        [&] { r.await(0, poller::readable, "want", "the wait in progress missed the socket"); },
        [&] {
          r.add(0);
          r.want(0, poller::readable);
          send_block(r.socket(0).far);
        });
  }

  static void await_interrupt(rig& r) {
    const os::nanos deadline = r.end_of_patience();
    r.wait(deadline);
    require(os::now() < deadline, "interrupt", "the wait went on to its deadline");
  }

  static void interrupting_first(rig& r) {
    r.interrupt();
    r.wait(poller::at_once);
    await_interrupt(r);
  }

  static void interrupting_during_wait(rig& r) {
    during_wait([&] { await_interrupt(r); }, [&] { r.interrupt(); });
  }

  // A wait may end early now and then. Neither an old interrupt nor unread data that has been
  // reported may make it do so for ever, or an idle scheduler would spin.
  static void sleeping(rig& r) {
    r.add(0);
    r.want(0, poller::readable);
    send_block(r.socket(0).far);
    r.interrupt();
    for (int slept = 0, early = 0; slept < 3;) {
      const os::nanos start = os::now();
      r.wait(start + short_wait);
      const os::nanos length = os::now() - start;
      ++(length >= short_wait / 2 ? slept : early);
      require(early < 100, "sleeps", "waits keep ending at once with nothing new to report");
      require(length - short_wait < r.patience(), "deadline",
              "a wait went on long past its deadline");
    }
  }
};

template <class Policy>
void check_poller(session& checks) {
  using each = poller_checks<Policy>;
  using rig = poller_rig<Policy>;
  const auto run = [&](const char* name, void (*check)(rig&)) {
    checks.run(name,
               [check](const check_options& settings) { check(*std::make_unique<rig>(settings)); });
  };
  run("reading", &each::reading);
  run("writing", &each::writing);
  run("a hang-up", &each::hanging_up);
  run("removing a socket", &each::removing);
  run("more events than fit", &each::crowding);
  run("adding a socket during a wait", &each::adding_during_wait);
  run("an interrupt before a wait", &each::interrupting_first);
  run("an interrupt during a wait", &each::interrupting_during_wait);
  run("waits with a deadline", &each::sleeping);
  checks.run_if_sound("use of the heap", [](const check_options& settings) {
    require_no_allocation([&] {
      return [r = std::make_unique<rig>(settings)] {
        each::reading(*r);
        each::crowding(*r);
        each::interrupting_first(*r);
      };
    });
  });
}

}  // namespace gmpsched::conformance::detail
