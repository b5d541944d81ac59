// The same calls from threads that belong to no scheduler, and between schedulers.
#include "support/harness.hpp"

#include <mutex>
#include <optional>
#include <shared_mutex>

namespace test {
namespace {

// One side of a conversation that uses every kind of wait.
class conversation {
 public:
  conversation() { finished_.add(2); }

  void take_part(int side) {
    for (int round = 0; round < 100; ++round) {
      if (side == 0) {
        numbers_.send(round);
        permit_.acquire();
      } else {
        gmp::select(
            gmp::on_recv(numbers_, [&](std::optional<int> value) { EXPECT_EQ(value, round); }),
            gmp::on_timeout(forever, [] { EXPECT(false); }));
        permit_.release();
      }
      once_.call([&] { ++once_calls_; });
      {
        const std::lock_guard lock(shared_);
        ++writes_;
      }
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] { return turns_ % 2 == side; });
      ++turns_;
      changed_.notify_one();
    }
    finished_.done();
    finished_.wait();
    const std::shared_lock lock(shared_);
    EXPECT_EQ(writes_, 200);
    EXPECT_EQ(turns_, 200);
    EXPECT_EQ(once_calls_, 1);
  }

 private:
  gmp::chan<int> numbers_;
  gmp::semaphore permit_{0};
  gmp::mutex mutex_;
  gmp::shared_mutex shared_;
  gmp::condition_variable changed_;
  gmp::once once_;
  gmp::wait_group finished_;
  int once_calls_ = 0;
  int writes_ = 0;
  int turns_ = 0;
};

TEST_CASE("every wait works between a goroutine and a plain thread", "[suite][short]") {
  with_each_scheduler([](any_scheduler& scheduler) {
    for (const int side : {0, 1}) {
      conversation talk;
      const plain_thread thread([&] { talk.take_part(side); });
      scheduler.run([&] { talk.take_part(1 - side); });
    }
  });
}

TEST_CASE("every wait works between two schedulers", "[suite]") {
  with_each_scheduler([](any_scheduler& first) {
    const auto second = make_scheduler({.procs = 2});
    conversation talk;
    const plain_thread thread([&] { second->run([&] { talk.take_part(0); }); });
    first.run([&] { talk.take_part(1); });
  });
}

TEST_CASE("a goroutine that another scheduler wakes stays on its own", "[suite]") {
  with_each_scheduler([](any_scheduler& first) {
    const auto second = make_scheduler({.procs = 1});
    const gmp::chan<int> wake;
    first.go([wake] {
      settle();
      wake.send(1);
    });
    second->run([&] {
      EXPECT_EQ(wake.recv(), 1);
      fan_out(100, [](int) {});
    });
    EXPECT_EQ(first.stats().spawned, 1);
    EXPECT_EQ(second->stats().spawned, 101);
  });
}

TEST_CASE("every wait works with no scheduler at all", "[defaults]") {
  check([] {
    conversation talk;
    const plain_thread thread([&] { talk.take_part(0); });
    talk.take_part(1);
  });
}

TEST_CASE("time works on a plain thread", "[defaults]") {
  check([] {
    const auto start = steady::now();
    gmp::sleep_for(1ms);
    EXPECT(gmp::after(1ms).recv().has_value());
    gmp::ticker ticker(1ms);
    EXPECT(ticker.channel().recv().has_value());
    EXPECT(ticker.stop());
    gmp::select(gmp::on_recv(ticker.channel(), [](auto) { EXPECT(false); }),
                gmp::on_timeout(1ms, [] {}));
    EXPECT(throws<gmp::timed_out>([] { gmp::with_timeout(1ms, [] { gmp::sleep_for(forever); }); }));
    EXPECT_LE(5ms, steady::now() - start);
  });
}

TEST_CASE("a plain thread has id zero and its own locals", "[defaults]") {
  check([] {
    EXPECT_EQ(gmp::id(), 0);
    EXPECT(!gmp::cancel_requested());
    gmp::yield();
    gmp::safepoint();
    EXPECT_EQ(gmp::blocking([] { return 3; }), 3);
    gmp::local<int> number;
    *number = 1;
    {
      const plain_thread thread([&] { EXPECT_EQ(std::exchange(*number, 2), 0); });
    }
    EXPECT_EQ(*number, 1);
  });
}

}  // namespace
}  // namespace test
