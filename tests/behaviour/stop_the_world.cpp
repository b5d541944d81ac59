// stop_the_world.
#include "support/harness.hpp"

#include <array>
#include <stdexcept>

namespace test {
namespace {

// Goroutines that break an invariant and restore it before each point where they may be held.
class workers {
 public:
  explicit workers(any_scheduler& scheduler) {
    const std::array<action, 4> pauses{
        [] { gmp::yield(); }, [] { gmp::sleep_for(50us); },
        [] { gmp::blocking([] { std::this_thread::sleep_for(200us); }); },
        [] {
          gmp::safepoint();
          gmp::yield();
        }};
    for (const action& pause : pauses) {
      running_.add(1);
      scheduler.go([this, pause] {
        while (!stop_) {
          ++begun_;
          spin_for(20us);
          ++ended_;
          pause();
        }
        running_.done();
      });
    }
  }

  ~workers() {
    stop_ = true;
    running_.wait();
  }

  void expect_stopped() const {
    const int begun = begun_;
    EXPECT_EQ(ended_.load(), begun);
    std::this_thread::sleep_for(500us);
    EXPECT_EQ(begun_.load(), begun);
  }

  void expect_running() const {
    const int ended = ended_;
    EXPECT(eventually([&] { return ended_ > ended; }));
  }

 private:
  std::atomic<int> begun_ = 0;
  std::atomic<int> ended_ = 0;
  std::atomic<bool> stop_ = false;
  gmp::wait_group running_;
};

TEST_CASE("nothing runs while the world is stopped, whoever stops it", "[suite][short]") {
  with_each_scheduler([](any_scheduler& scheduler) {
    const workers busy(scheduler);
    const auto stop_twice = [&] {
      for (int i = 0; i < 2; ++i) {
        busy.expect_running();
        scheduler.stop_the_world(forever, [&] { busy.expect_stopped(); });
      }
    };
    stop_twice();
    scheduler.run(stop_twice);
  });
}

TEST_CASE("preempted goroutines run on to a safepoint before the world counts as stopped",
          "[suite][preemption]") {
  with_scheduler({.procs = 1, .time_slice = 1ms}, [](any_scheduler& scheduler) {
    std::atomic<int> between_safepoints = 0;
    std::atomic<bool> stop = false;
    const plain_thread load([&] {
      scheduler.run([&] {
        fan_out(3, [&](int) {
          while (!stop) {
            ++between_safepoints;
            compute_for(8ms);
            --between_safepoints;
            gmp::safepoint();
          }
        });
      });
    });
    for (int round = 0; round < 3; ++round) {
      std::this_thread::sleep_for(15ms);
      scheduler.stop_the_world(forever, [&] { EXPECT_EQ(between_safepoints.load(), 0); });
    }
    stop = true;
  });
}

TEST_CASE("a loop with only a safepoint can be stopped under every policy", "[suite][short]") {
  with_each_scheduler([](any_scheduler& scheduler) {
    std::atomic<long> steps = 0;
    std::atomic<bool> stop = false;
    const plain_thread load([&] {
      scheduler.run([&] {
        for (; !stop; ++steps) {
          gmp::safepoint();
        }
      });
    });
    EXPECT(eventually([&] { return steps > 0; }));
    scheduler.stop_the_world(forever, [&] {
      const long seen = steps;
      std::this_thread::sleep_for(1ms);
      EXPECT_EQ(steps.load(), seen);
    });
    stop = true;
  });
}

TEST_CASE("callers of stop_the_world take turns", "[suite]") {
  with_each_scheduler([](any_scheduler& scheduler) {
    const workers busy(scheduler);
    std::atomic<int> inside = 0;
    const auto stop_often = [&] {
      for (int i = 0; i < 5; ++i) {
        scheduler.stop_the_world(forever, [&] {
          EXPECT_EQ(++inside, 1);
          busy.expect_stopped();
          --inside;
        });
      }
    };
    const plain_thread rival(stop_often);
    scheduler.run([&] { fan_out(3, [&](int) { stop_often(); }); });
  });
}

TEST_CASE("what f starts or unblocks waits for the world to start again", "[suite]") {
  with_each_scheduler([](any_scheduler& scheduler) {
    std::atomic<int> ran = 0;
    thread_latch inside(1);
    thread_latch release(1);
    const plain_thread blocked([&] {
      scheduler.run([&] {
        gmp::blocking([&] {
          inside.count_down();
          release.wait();
        });
        ++ran;
      });
    });
    inside.wait();
    scheduler.stop_the_world(forever, [&] {
      release.count_down();
      scheduler.go([&] { ++ran; });
      std::this_thread::sleep_for(5ms);
      EXPECT_EQ(ran.load(), 0);
    });
    EXPECT(eventually([&] { return ran == 2; }));
  });
}

TEST_CASE("the world starts again when f throws", "[suite]") {
  with_each_scheduler([](any_scheduler& scheduler) {
    const workers busy(scheduler);
    EXPECT(throws<std::range_error>(
        [&] { scheduler.stop_the_world(forever, [] { throw std::range_error("f's"); }); }));
    busy.expect_running();
  });
}

TEST_CASE("stop_the_world names a goroutine that does not stop in time", "[suite]") {
  with_each_scheduler([](any_scheduler& scheduler) {
    std::atomic<bool> started = false;
    std::atomic<bool> stop = false;
    gmp::wait_group ended;
    ended.add(1);
    scheduler.go([&] {
      gmp::go({.name = "stubborn"}, [&] {
        started = true;
        spin_until(stop);
        ended.done();
      });
    });
    EXPECT(eventually([&] { return started.load(); }));
    const auto attempt = [&] { scheduler.stop_the_world(20ms, [] { EXPECT(false); }); };
    EXPECT(contains(message_of<gmp::timed_out>(attempt), "stubborn"));
    stop = true;
    ended.wait();
    scheduler.stop_the_world(forever, [] {});
  });
}

}  // namespace
}  // namespace test
