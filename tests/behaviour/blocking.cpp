// Calls that block their thread, declared and not.
#include "support/harness.hpp"

#include <cerrno>
#include <set>
#include <stdexcept>

namespace test {
namespace {

// None of the calls returns until all are under way, so each must have passed its P on.
void block_together(any_scheduler& scheduler, int count, bool declared) {
  thread_latch all_inside(count);
  std::atomic<int> returned = 0;
  scheduler.run([&] {
    fan_out(count, [&](int) {
      if (declared) {
        gmp::blocking([&] { all_inside.arrive_and_wait(); });
      } else {
        all_inside.arrive_and_wait();
      }
      gmp::yield();
      ++returned;
    });
  });
  EXPECT_EQ(returned.load(), count);
}

TEST_CASE("blocking calls f on this thread, and keeps its result and errno", "[suite][short]") {
  run_on_each([] {
    fan_out(8, [](int i) {
      const auto home = current_thread();
      const auto result = gmp::blocking([&] {
        EXPECT(current_thread() == home);
        // Long enough to lose the P, for half of them.
        std::this_thread::sleep_for(i % 2 * 2ms);
        auto value = std::make_unique<int>(i);
        errno = 100 + i;
        return value;
      });
      EXPECT_EQ(errno, 100 + i);
      EXPECT_EQ(*result, i);
    });
  });
}

TEST_CASE("blocking passes on an exception, nests, and may use channels", "[suite]") {
  run_on_each([] {
    fan_out(4, [](int) {
      const auto slow_failure = [] {
        std::this_thread::sleep_for(2ms);
        throw std::range_error("from f");
      };
      EXPECT(throws<std::range_error>([&] { gmp::blocking(slow_failure); }));
      EXPECT_EQ(gmp::blocking([] { return gmp::blocking([] { return 1; }); }), 1);

      // As a C library's callback might.
      const gmp::chan<int> echo;
      gmp::go([echo] { echo.send(echo.recv().value_or(0) + 1); });
      gmp::blocking([&] {
        echo.send(1);
        EXPECT_EQ(echo.recv(), 2);
      });
    });
  });
}

TEST_CASE("declared blocking calls overlap", "[suite][short]") {
  with_each_scheduler([](any_scheduler& scheduler) {
    block_together(scheduler, 12, true);
    EXPECT_LE(1, scheduler.stats().handoffs);
  });
}

TEST_CASE("forty blocking calls that nobody declared overlap on one P",
          "[suite][short][preemption]") {
  with_scheduler({.procs = 1},
                 [](any_scheduler& scheduler) { block_together(scheduler, 40, false); });
}

TEST_CASE("timers fire while the only P's thread is blocked", "[suite][short]") {
  run_on({.procs = 1}, [] {
    thread_latch slept(1);
    gmp::wait_group sleeper;
    sleeper.go([&] {
      gmp::sleep_for(3ms);
      slept.count_down();
    });
    gmp::yield();
    EXPECT(gmp::blocking([&] {
      slept.wait();
      return true;
    }));
    sleeper.wait();
  });
}

TEST_CASE("a blocking call that returns at once seldom costs a hand-off", "[suite]") {
  with_scheduler({.procs = 1}, [](any_scheduler& scheduler) {
    scheduler.run([] {
      fan_out(2, [](int) {
        for (int i = 0; i < 20'000; ++i) {
          gmp::blocking([] {});
        }
      });
    });
    EXPECT_LE(scheduler.stats().handoffs, 2000);
  });
}

TEST_CASE("threads that have blocked are used again", "[suite]") {
  with_scheduler({.procs = 1}, [](any_scheduler& scheduler) {
    // A thread for each call would be 120.
    for (int round = 0; round < 30; ++round) {
      block_together(scheduler, 4, true);
    }
    EXPECT_LE(scheduler.stats().threads, 20);
  });
}

TEST_CASE("a goroutine back from a blocking call waits for a P", "[suite][no-preemption]") {
  run_on({.procs = 1}, [] {
    std::atomic<int> running = 0;
    fan_out(8, [&](int) {
      for (int round = 0; round < 10; ++round) {
        gmp::blocking([] { std::this_thread::sleep_for(500us); });
        EXPECT_EQ(++running, 1);
        spin_for(200us);
        --running;
      }
    });
  });
}

}  // namespace
}  // namespace test
