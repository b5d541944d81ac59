// with_timeout and with_deadline.
#include "support/harness.hpp"

#include <system_error>

namespace test {
namespace {

void sleep_forever() { gmp::sleep_for(forever); }

TEST_CASE("a timeout interrupts f, and is over once it has been thrown", "[suite][short]") {
  run_on_each([] {
    const auto start = gmp::clock::now();
    std::error_code code;
    try {
      gmp::with_timeout(1ms, sleep_forever);
    } catch (const std::system_error& error) {
      code = error.code();
    }
    EXPECT(code == std::errc::timed_out);
    EXPECT_LE(1ms, gmp::clock::now() - start);
    EXPECT(!gmp::cancel_requested());
    EXPECT(throws<gmp::timed_out>(
        [] { gmp::with_deadline(gmp::clock::now() + 100us, sleep_forever); }));
    EXPECT(throws<gmp::timed_out>([&] { gmp::with_deadline(start, sleep_forever); }));
  });
}

TEST_CASE("f runs on the calling goroutine, and its result or exception comes back",
          "[suite][short]") {
  run_on_each([] {
    EXPECT_EQ(gmp::with_timeout(forever, [] { return gmp::id(); }), gmp::id());
    EXPECT_EQ(*gmp::with_timeout(forever, [] { return std::make_unique<int>(2); }), 2);
    EXPECT(throws<std::range_error>(
        [] { gmp::with_timeout(forever, [] { throw std::range_error("f's own"); }); }));
  });
}

TEST_CASE("a result that comes after the deadline is kept", "[suite]") {
  run_on_each([] {
    const auto late = [] {
      EXPECT(throws<gmp::cancelled>(sleep_forever));
      return 7;
    };
    EXPECT_EQ(gmp::with_timeout(100us, late), 7);
    EXPECT(!gmp::cancel_requested());
  });
}

TEST_CASE("a timeout that was not reached never fires later", "[suite]") {
  run_on_each([] {
    for (int i = 0; i < 200; ++i) {
      gmp::with_timeout(i * 5us, [] {});
    }
    EXPECT(!throws<gmp::cancelled>([] { gmp::sleep_for(3ms); }));
  });
}

TEST_CASE("an inner timeout leaves the outer one running", "[suite]") {
  run_on_each([] {
    gmp::with_timeout(forever, [] {
      EXPECT(throws<gmp::timed_out>([] { gmp::with_timeout(100us, sleep_forever); }));
      EXPECT(!gmp::cancel_requested());
    });
  });
}

TEST_CASE("the outermost cause wins", "[suite]") {
  run_on_each([] {
    const auto inner_passes_it_on = [] {
      EXPECT(throws<gmp::cancelled>([] { gmp::with_timeout(forever, sleep_forever); }));
      // Now both have expired.
      EXPECT(throws<gmp::cancelled>([] { gmp::with_timeout(0s, sleep_forever); }));
      sleep_forever();
    };
    EXPECT(throws<gmp::timed_out>([&] { gmp::with_timeout(100us, inner_passes_it_on); }));
    cancel_midway(inner_passes_it_on);
  });
}

TEST_CASE("a timeout set inside a shield still fires", "[suite]") {
  run_on_each([] {
    run_cancelled([] {
      const gmp::shield shield;
      const auto start = gmp::clock::now();
      EXPECT(throws<gmp::timed_out>([] { gmp::with_timeout(1ms, sleep_forever); }));
      EXPECT_LE(1ms, gmp::clock::now() - start);
    });
  });
}

TEST_CASE("a timeout that cuts children short never gives a partial result", "[suite][short]") {
  run_on_each([] {
    int parts = 0;
    const auto start_parts = [&](gmp::scope& scope) {
      scope.go([&] { ++parts; });
      scope.go(sleep_forever);
    };
    const auto times_out = [](const action& body) {
      return throws<gmp::timed_out>([&] { gmp::with_timeout(500us, body); });
    };
    EXPECT(times_out([&] { gmp::with_scope(start_parts); }));
    EXPECT(times_out([&] {
      gmp::scope joined_by_its_destructor;
      start_parts(joined_by_its_destructor);
    }));
    EXPECT(times_out([] { gmp::async(sleep_forever).get(); }));
    EXPECT_EQ(parts, 2);
  });
}

TEST_CASE("work that races with its timeout is whole or timed out", "[suite]") {
  run_on_each([] {
    random_source random(current_settings().seed);
    const auto gather = [&] {
      std::atomic<int> parts = 0;
      gmp::with_scope([&](gmp::scope& scope) {
        for (int i = 0; i < 4; ++i) {
          scope.go([&parts, pause = random.micros_below(100)] {
            gmp::sleep_for(pause);
            ++parts;
          });
        }
      });
      return parts.load();
    };
    for (int round = 0; round < scaled(300); ++round) {
      int parts = 0;
      const bool timed_out = throws<gmp::timed_out>(
          [&] { parts = gmp::with_timeout(random.micros_below(200), gather); });
      EXPECT_EQ(parts, timed_out ? 0 : 4);
    }
  });
}

}  // namespace
}  // namespace test
