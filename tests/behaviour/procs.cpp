// Changing the number of Ps while goroutines run.
#include "support/harness.hpp"

#include <array>

namespace test {
namespace {

TEST_CASE("set_procs loses no goroutine and no timer", "[suite][short]") {
  with_each_scheduler([](any_scheduler& scheduler) {
    std::atomic<bool> stop = false;
    std::atomic<int> started = 0;
    std::atomic<int> finished = 0;
    const auto resize = [&] {
      for (const std::size_t count : {4U, 1U, 9U, 2U, 2U, 1U}) {
        scheduler.set_procs(count);
        EXPECT_EQ(scheduler.procs(), count);
        EXPECT_EQ(scheduler.stats().procs, count);
        gmp::sleep_for(300us);
      }
    };
    const plain_thread load([&] {
      scheduler.run([&] {
        fan_out(4, [&](int) {
          while (!stop) {
            started += 30;
            fan_out(30, [&](int i) {
              gmp::sleep_for(i * 10us);
              ++finished;
            });
          }
        });
        EXPECT_EQ(finished.load(), started.load());
      });
    });
    resize();
    scheduler.run(resize);
    stop = true;
  });
}

TEST_CASE("Ps that are added run goroutines", "[suite][stealing]") {
  with_scheduler({.procs = 1, .time_slice = forever}, [](any_scheduler& scheduler) {
    scheduler.run([&] {
      std::atomic<int> running = 0;
      const auto meet = [&] {
        ++running;
        while (running < 3) {
        }
      };
      gmp::wait_group others;
      scheduler.set_procs(3);
      others.go(meet);
      others.go(meet);
      meet();
      others.wait();
      EXPECT_EQ(scheduler.procs(), 3);
    });
  });
}

TEST_CASE("Ps that are removed run nothing more", "[suite][no-preemption]") {
  with_scheduler({.procs = 8}, [](any_scheduler& scheduler) {
    scheduler.run([] { fan_out(100, [](int) { spin_for(20us); }); });
    scheduler.set_procs(1);
    scheduler.run([] {
      std::atomic<int> running = 0;
      fan_out(100, [&](int) {
        EXPECT_EQ(++running, 1);
        spin_for(100us);
        --running;
      });
    });
  });
}

TEST_CASE("the timers of Ps that are removed still fire", "[suite]") {
  with_scheduler({.procs = 8}, [](any_scheduler& scheduler) {
    std::atomic<int> woken = 0;
    scheduler.run([&] {
      gmp::wait_group started;
      started.add(64);
      gmp::wait_group sleepers;
      for (int i = 0; i < 64; ++i) {
        sleepers.go([&] {
          // Busy for a moment, so that the sleepers spread over the Ps.
          spin_for(100us);
          started.done();
          gmp::sleep_for(30ms);
          ++woken;
        });
      }
      started.wait();
      scheduler.set_procs(1);
      sleepers.wait();
    });
    EXPECT_EQ(woken.load(), 64);
  });
}

TEST_CASE("a timer fires when its P is removed in mid-computation", "[suite][stealing]") {
  constexpr int procs = 4;
  // Each goroutine holds a P of its own, and most choices among them fall on one that goes.
  for (int chosen = 0; chosen < procs; ++chosen) {
    with_scheduler({.procs = procs, .time_slice = forever}, [&](any_scheduler& scheduler) {
      std::atomic<int> placed = 0;
      std::atomic<bool> awake = false;
      thread_latch computing(1);
      const plain_thread remover([&] {
        computing.wait();
        scheduler.set_procs(2);
      });
      scheduler.run([&] {
        fan_out(procs, [&](int i) {
          for (++placed; placed < procs;) {
          }
          if (i != chosen) {
            return;
          }
          gmp::wait_group busy;
          busy.go([&] {
            computing.count_down();
            spin_until(awake);
          });
          const auto deadline = gmp::clock::now() + 20ms;
          gmp::sleep_until(deadline);
          EXPECT(gmp::clock::now() >= deadline);
          awake = true;
          busy.wait();
        });
      });
    });
  }
}

}  // namespace
}  // namespace test
