// Scopes and tasks: joining, and what an exception does.
#include "support/harness.hpp"

#include <stdexcept>
#include <string>

namespace test {
namespace {

// Sleeps until it is cancelled, and then counts itself.
auto sleeper(std::atomic<int>& cancelled) {
  return [&cancelled] {
    try {
      gmp::sleep_for(forever);
    } catch (const gmp::cancelled&) {
      // Late, so that a join that does not wait for the end is caught.
      settle();
      ++cancelled;
      throw;
    }
  };
}

[[noreturn]] void fail_now() { throw std::runtime_error("first"); }

TEST_CASE("a scope waits for its children, and for those that they add", "[suite][short]") {
  run_on_each([] {
    std::atomic<int> finished = 0;
    gmp::scope scope;
    for (int i = 0; i < 20; ++i) {
      scope.go([&, owned = std::make_unique<int>(1)] {
        gmp::yield();
        scope.go([&] { ++finished; });
        finished += *owned;
      });
    }
    scope.wait();
    EXPECT_EQ(finished.load(), 40);
  });
}

TEST_CASE("a child's captures are gone when the join returns", "[suite]") {
  run_on_each([] {
    const auto token = std::make_shared<int>();
    for (int round = 0; round < scaled(500); ++round) {
      gmp::scope scope;
      scope.go([token] {});
      scope.wait();
      EXPECT_EQ(token.use_count(), 1);
    }
  });
}

TEST_CASE("the first exception cancels the other children and is rethrown", "[suite][short]") {
  run_on_each([] {
    std::atomic<int> cancelled = 0;
    gmp::scope scope;
    for (int i = 0; i < 5; ++i) {
      scope.go(sleeper(cancelled));
    }
    scope.go([] {
      EXPECT(throws<gmp::cancelled>([] { gmp::sleep_for(forever); }));
      throw std::runtime_error("second");
    });
    scope.go(fail_now);
    EXPECT_EQ(message_of<std::runtime_error>([&] { scope.wait(); }), "first");
    EXPECT_EQ(cancelled.load(), 5);
    EXPECT(!gmp::cancel_requested());
  });
}

TEST_CASE("on_error takes each exception, and the others go on", "[suite]") {
  run_on_each([] {
    std::atomic<int> errors = 0;
    gmp::scope scope({.on_error = [&](const std::exception_ptr& error) {
      EXPECT_EQ(message_of<std::runtime_error>([&] { std::rethrow_exception(error); }), "first");
      ++errors;
    }});
    scope.go([&] {
      EXPECT(eventually([&] { return errors == 3; }));
      settle();
      EXPECT(!gmp::cancel_requested());
    });
    for (int i = 0; i < 3; ++i) {
      scope.go(fail_now);
    }
    scope.wait();
    EXPECT_EQ(errors.load(), 3);
  });
}

TEST_CASE("a limit makes go wait for room", "[suite][short]") {
  run_on_each([] {
    std::atomic<int> finished = 0;
    gmp::wait_group full;
    full.add(3);
    gmp::scope scope({.limit = 3});
    for (int i = 0; i < 30; ++i) {
      scope.go([&, i] {
        if (i < 3) {
          full.done();
        }
        full.wait();
        gmp::yield();
        ++finished;
      });
      EXPECT_LE(i + 1 - finished, 3);
    }
    scope.wait();
    EXPECT_EQ(finished.load(), 30);
  });
}

TEST_CASE("wait_for says whether the children have ended, and cancels nothing", "[suite]") {
  run_on_each([] {
    const gmp::chan<int> gate;
    gmp::scope scope;
    scope.go([&] { EXPECT_EQ(gate.recv(), 1); });
    const auto start = gmp::clock::now();
    EXPECT(!scope.wait_for(1ms));
    EXPECT_LE(1ms, gmp::clock::now() - start);
    gate.send(1);
    EXPECT(scope.wait_for(forever));

    gmp::scope failing;
    failing.go(fail_now);
    EXPECT(throws<std::runtime_error>([&] { return failing.wait_for(forever); }));
  });
}

TEST_CASE("after the scope's own cancel, wait returns", "[suite][short]") {
  run_on_each([] {
    std::atomic<int> cancelled = 0;
    gmp::scope scope;
    scope.go(sleeper(cancelled));
    settle();
    scope.cancel();
    scope.go(sleeper(cancelled));
    scope.wait();
    EXPECT_EQ(cancelled.load(), 2);
  });
}

TEST_CASE("a scope's destructor is a wait", "[suite]") {
  run_on_each([] {
    bool finished = false;
    {
      gmp::scope scope;
      scope.go([&] {
        gmp::sleep_for(1ms);
        finished = true;
      });
    }
    EXPECT(finished);
    EXPECT(throws<std::runtime_error>([] {
      gmp::scope scope;
      scope.go(fail_now);
    }));
  });
}

TEST_CASE("a passing exception makes a scope's destructor cancel, and throw nothing", "[suite]") {
  run_on_each([] {
    std::atomic<int> cancelled = 0;
    const auto owner = [&] {
      gmp::scope scope;
      scope.go(sleeper(cancelled));
      scope.go([] {
        EXPECT(throws<gmp::cancelled>([] { gmp::sleep_for(forever); }));
        throw std::runtime_error("the child's");
      });
      throw std::runtime_error("the owner's");
    };
    EXPECT_EQ(message_of<std::runtime_error>(owner), "the owner's");
    EXPECT_EQ(cancelled.load(), 1);
  });
}

TEST_CASE("in with_scope, a child's failure cancels the body", "[suite][short]") {
  run_on_each([] {
    std::atomic<int> cancelled = 0;
    const auto body = [&](gmp::scope& scope) {
      scope.go(fail_now);
      sleeper(cancelled)();
    };
    EXPECT_EQ(message_of<std::runtime_error>([&] { gmp::with_scope(body); }), "first");
    EXPECT_EQ(cancelled.load(), 1);
    EXPECT(!gmp::cancel_requested());
  });
}

TEST_CASE("in with_scope, the body's failure cancels the children", "[suite]") {
  run_on_each([] {
    std::atomic<int> cancelled = 0;
    const auto body = [&](gmp::scope& scope) {
      scope.go(sleeper(cancelled));
      fail_now();
    };
    EXPECT_EQ(message_of<std::runtime_error>([&] { gmp::with_scope(body); }), "first");
    EXPECT_EQ(cancelled.load(), 1);
  });
}

TEST_CASE("in with_scope, cancel reaches the children and not the body", "[suite]") {
  run_on_each([] {
    std::atomic<int> cancelled = 0;
    gmp::with_scope([&](gmp::scope& scope) {
      scope.go(sleeper(cancelled));
      scope.cancel();
      EXPECT(!throws<gmp::cancelled>([] { gmp::sleep_for(100us); }));
    });
    EXPECT_EQ(cancelled.load(), 1);
  });
}

TEST_CASE("a task gives its result or its exception", "[suite][short]") {
  run_on_each([] {
    auto number = gmp::async([] { return 6 * 7; });
    auto owned = gmp::async([] {
      settle();
      return std::make_unique<int>(5);
    });
    bool ran = false;
    auto nothing = gmp::async([&] { ran = true; });
    auto failed = gmp::async(fail_now);
    EXPECT_EQ(number.get(), 42);
    auto moved = std::move(owned);
    EXPECT_EQ(*moved.get(), 5);
    nothing.get();
    EXPECT(ran);
    EXPECT_EQ(message_of<std::runtime_error>([&] { failed.get(); }), "first");
  });
}

TEST_CASE("a task's destructor cancels and waits", "[suite]") {
  run_on_each([] {
    std::atomic<int> cancelled = 0;
    {
      const auto task = gmp::async(sleeper(cancelled));
      const auto unread_failure = gmp::async(fail_now);
      settle();
    }
    EXPECT_EQ(cancelled.load(), 1);
  });
}

}  // namespace
}  // namespace test
