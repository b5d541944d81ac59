// At max_threads, and with calls that block briefly, work slows down but nothing starves.
#include "support/harness.hpp"

#include <atomic>
#include <thread>

namespace test {
namespace {

TEST_CASE("work on a P that can get no thread moves to one that has", "[suite][preemption]") {
  run_on({.procs = 2, .max_threads = 2}, [] {
    std::atomic<bool> yielding = false;
    std::atomic<bool> stop = false;
    thread_latch both_ran(2);
    gmp::wait_group all;
    all.go([&] {
      for (yielding = true; !stop; gmp::yield()) {
      }
    });
    all.go([&] {
      gmp::sleep_for(50ms);
      both_ran.count_down();
    });
    EXPECT(eventually([&] { return yielding.load(); }));
    all.go([&] { both_ran.count_down(); });
    gmp::blocking([&] { both_ran.wait(); });
    stop = true;
    all.wait();
  });
}

TEST_CASE("at the cap a safepoint frees a thread for the queue", "[suite][preemption]") {
  run_on({.procs = 1, .max_threads = 2}, [] {
    std::atomic<int> loops_started = 0;
    std::atomic<bool> stop = false;
    gmp::wait_group loops;
    for (int i = 0; i < 2; ++i) {
      loops.go([&] {
        const gmp::chan<int> own(1);
        for (++loops_started; !stop; gmp::safepoint()) {
          for (int round = 0; round < 20'000; ++round) {
            own.try_send(round);
            own.try_recv();
          }
        }
      });
    }
    EXPECT(eventually([&] { return loops_started == 2; }));
    for (int i = 0; i < 5; ++i) {
      gmp::sleep_for(1ms);
    }
    stop = true;
    loops.wait();
  });
}

TEST_CASE("a loop of short blocking calls shares its P", "[suite]") {
  run_on({.procs = 1}, [] {
    std::atomic<int> naps = 0;
    gmp::wait_group caller;
    caller.go([&] {
      while (naps < 20) {
        gmp::blocking([] { std::this_thread::sleep_for(10us); });
      }
    });
    for (; naps < 20; ++naps) {
      gmp::sleep_for(1ms);
    }
    caller.wait();
    EXPECT_EQ(naps.load(), 20);
  });
}

// Holds up the end of its thread until the latch opens.
struct slow_exit {
  ~slow_exit() {
    ++*exiting;
    may_end->wait();
  }

  std::atomic<int>* exiting;
  thread_latch* may_end;
};

TEST_CASE("threads are made while a retiring one runs its destructors", "[long]") {
  constexpr int calls = 8;
  std::atomic<int> exiting = 0;
  thread_latch may_end(1);
  run_on({.procs = 1}, [&] {
    for (int burst = 0; burst < 2; ++burst) {
      thread_latch all_blocked(calls);
      fan_out(calls, [&](int) {
        gmp::blocking([&] {
          thread_local const slow_exit at_exit{&exiting, &may_end};
          all_blocked.arrive_and_wait();
        });
      });
      EXPECT(eventually([&] { return exiting > 0; }));
    }
    may_end.count_down();
  });
}

}  // namespace
}  // namespace test
