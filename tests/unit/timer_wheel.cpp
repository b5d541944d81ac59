// The timer wheel against a plain list of timers.
#include <gmpsched/core/random.hpp>
#include <gmpsched/sched/timer_wheel.hpp>

#include "support/catch.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <set>
#include <vector>

namespace os = gmpsched::os;
using gmpsched::sched::timer_wheel;
using gmpsched::sched::wheel_timer;

namespace {

constexpr os::nanos longest_tick = 17 * os::microsecond;

std::vector<wheel_timer*> expire(timer_wheel& wheel, os::nanos now) {
  std::vector<wheel_timer*> fired;
  wheel.expire(now, [&](wheel_timer& timer) { fired.push_back(&timer); });
  return fired;
}

class modelled_wheel {
 public:
  explicit modelled_wheel(std::uint64_t seed) : random_(seed), now_(any_length(60)) {}

  void step() {
    wheel_timer& timer = timers_[random_.below(timers_.size())];
    if (random_.below(5) == 0) {
      advance();
    } else if (pending_.contains(&timer) || random_.below(10) == 0) {
      wheel_.remove(timer);
      pending_.erase(&timer);
    } else {
      timer.when = random_.below(10) == 0 ? now_ - any_length(30) : now_ + any_length(56);
      wheel_.add(timer);
      pending_.insert(&timer);
    }
    REQUIRE(wheel_.earliest() <= earliest());
    REQUIRE((!pending_.empty() || wheel_.earliest() == os::never));
  }

 private:
  // Every order of magnitude is as likely, so that all levels are used.
  os::nanos any_length(std::size_t most_bits) {
    return static_cast<os::nanos>(random_.next() >> (63 - random_.below(most_bits)));
  }

  [[nodiscard]] os::nanos earliest() const {
    os::nanos first = os::never;
    for (const wheel_timer* const timer : pending_) {
      first = std::min(first, timer->when);
    }
    return first;
  }

  // Often to just before or exactly at a deadline.
  void advance() {
    const os::nanos before = now_;
    if (random_.below(2) == 0 && !pending_.empty()) {
      now_ = std::max(now_, earliest() - static_cast<os::nanos>(random_.below(2)));
    } else {
      now_ += any_length(44);
    }

    os::nanos latest = before;
    for (wheel_timer* const timer : expire(wheel_, now_)) {
      REQUIRE(pending_.erase(timer) == 1);
      REQUIRE(timer->when <= now_);
      const os::nanos due = std::max(timer->when, before);
      REQUIRE(due > latest - longest_tick);
      latest = std::max(latest, due);
    }
    REQUIRE(earliest() > now_);
    REQUIRE(wheel_.earliest() > now_);  // or whoever sleeps until then would spin
  }

  gmpsched::core::random_source random_;
  os::nanos now_;
  timer_wheel wheel_;
  std::vector<wheel_timer> timers_ = std::vector<wheel_timer>(100);
  std::set<wheel_timer*> pending_;
};

}  // namespace

TEST_CASE("the wheel fires exactly the timers that are due, in order", "[timers]") {
  for (std::uint64_t seed = 1; seed <= 30; ++seed) {
    CAPTURE(seed);
    modelled_wheel wheel(seed);
    for (int step = 0; step < 3000; ++step) {
      wheel.step();
    }
  }
}

TEST_CASE("timers in one tick fire by their exact times", "[timers]") {
  timer_wheel wheel;
  wheel_timer first{.when = 1001};
  wheel_timer second{.when = 1002};
  wheel.add(second);
  wheel.add(first);
  CHECK(expire(wheel, 1000).empty());
  CHECK(expire(wheel, 1001) == std::vector{&first});
  CHECK(wheel.earliest() == 1002);
  CHECK(expire(wheel, 1002) == std::vector{&second});
}

TEST_CASE("the wheel reaches the end of time", "[timers]") {
  timer_wheel wheel;
  wheel_timer last{.when = os::never - 1};
  wheel.add(last);
  CHECK(expire(wheel, os::never - 2).empty());
  CHECK(expire(wheel, os::never) == std::vector{&last});
}

TEST_CASE("a thread that read the clock a while ago does not turn the wheel back", "[timers]") {
  timer_wheel wheel;
  CHECK(expire(wheel, os::second).empty());
  wheel_timer timer{.when = os::second + os::millisecond};
  wheel.add(timer);
  CHECK(expire(wheel, os::millisecond).empty());
  CHECK(expire(wheel, timer.when) == std::vector{&timer});
}
