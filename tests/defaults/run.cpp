// What the suite's type-erased scheduler hides: gmp::run, and the types that run and go accept.
#include "support/harness.hpp"

#include <stdexcept>

namespace test {
namespace {

TEST_CASE("run returns a result of any type, or rethrows", "[defaults]") {
  CHECK(gmp::run([] { return 42; }) == 42);
  CHECK(*gmp::run({.procs = 2},
                  [owned = std::make_unique<int>(7)]() mutable { return std::move(owned); }) == 7);
  CHECK_THROWS_AS(gmp::run([] { throw std::range_error("f's"); }), std::range_error);
}

TEST_CASE("gmp::run ends its goroutines before it returns", "[defaults]") {
  std::atomic<bool> unwound = false;
  gmp::run({.shutdown_grace = forever}, [&] {
    gmp::go([&] {
      const on_exit mark([&] { unwound = true; });
      gmp::sleep_for(forever);
    });
  });
  CHECK(unwound.load());
}

TEST_CASE("a scheduler's go takes a move-only closure", "[defaults]") {
  gmp::scheduler<> scheduler;
  const gmp::chan<int> result;
  scheduler.go([result, owned = std::make_unique<int>(3)] { result.send(*owned); });
  CHECK(result.recv() == 3);
}

}  // namespace
}  // namespace test
