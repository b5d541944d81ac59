// Starting goroutines, their identity and their stacks.
#include "support/harness.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <set>
#include <vector>

namespace test {
namespace {

// Uses about this many KiB of stack, and returns that number if none of it was overwritten.
[[gnu::noinline]] int use_stack(int kib) {
  std::array<volatile char, 1024> frame{};
  keep_in_memory(frame.data());
  frame.front() = static_cast<char>(kib);
  frame.back() = static_cast<char>(kib);
  const int below = kib > 1 ? use_stack(kib - 1) : 0;
  return below +
         static_cast<int>(frame.front() == static_cast<char>(kib) && frame.back() == frame.front());
}

long fib(int n) {
  if (n < 2) {
    return n;
  }
  long first = 0;
  gmp::wait_group group;
  group.go([&] { first = fib(n - 1); });
  const long second = fib(n - 2);
  group.wait();
  return first + second;
}

TEST_CASE("every goroutine runs exactly once", "[suite][short]") {
  run_on_each([] {
    // Many times what a local queue holds.
    std::vector<std::atomic<int>> runs(3000);
    fan_out(3000, [&](int i) { ++runs[static_cast<std::size_t>(i)]; });
    EXPECT_EQ(std::count(runs.begin(), runs.end(), 1), 3000);
  });
}

TEST_CASE("a tree of goroutines gives the right sum", "[suite][short]") {
  run_on_each([] { EXPECT_EQ(fib(16), 987); });
}

TEST_CASE("go takes closures that are move-only, large or over-aligned", "[suite][short]") {
  run_on_each([] {
    struct alignas(256) aligned {
      int value = 3;
    };
    const gmp::chan<int> results;
    gmp::go([results, owned = std::make_unique<int>(1)] { results.send(*owned); });
    EXPECT_EQ(results.recv(), 1);

    std::array<int, 4096> large{};
    large.fill(2);
    gmp::go([results, large] { results.send(std::accumulate(large.begin(), large.end(), 0)); });
    EXPECT_EQ(results.recv(), 8192);

    gmp::go([results, item = aligned{}]() mutable {
      // Volatile, or the compiler would take the alignment on trust.
      void* const volatile hidden = &item;
      void* address = hidden;
      std::size_t room = sizeof(item);
      EXPECT(std::align(alignof(aligned), sizeof(item), address, room) != nullptr);
      results.send(item.value);
    });
    EXPECT_EQ(results.recv(), 3);
  });
}

TEST_CASE("a closure is destroyed when its goroutine ends, and may wait then", "[suite]") {
  run_on_each([] {
    const gmp::chan<int> destroyed;
    std::shared_ptr<void> token(nullptr, [destroyed](void*) { destroyed.send(1); });
    gmp::go([last_owner = std::move(token)] {});
    EXPECT_EQ(destroyed.recv(), 1);
  });
}

TEST_CASE("go passes on an exception from copying the closure", "[suite]") {
  struct uncopyable {
    uncopyable() = default;
    uncopyable(const uncopyable& /*other*/) { throw std::runtime_error("no copies"); }
    void operator()() const { EXPECT(false); }
  };
  run_on_each([] {
    const uncopyable closure;
    EXPECT(throws<std::runtime_error>([&] { gmp::go(closure); }));
    EXPECT_EQ(fib(8), 21);
  });
}

TEST_CASE("ids are distinct, stable and never zero", "[suite][short]") {
  run_on_each([] {
    std::set<decltype(gmp::id())> ids{gmp::id()};
    gmp::mutex mutex;
    // The second round reuses what the first left behind.
    for (int round = 0; round < 2; ++round) {
      fan_out(100, [&](int) {
        const auto id = gmp::id();
        gmp::yield();
        EXPECT_EQ(gmp::id(), id);
        const std::lock_guard lock(mutex);
        ids.insert(id);
      });
    }
    EXPECT_EQ(ids.size(), 201);
    EXPECT(!ids.contains(0));
  });
}

TEST_CASE("each goroutine has its own fresh value of a local", "[suite][short]") {
  run_on_each([] {
    gmp::local<int> number;
    gmp::local<std::string> text;
    *number = -1;
    for (int round = 0; round < 2; ++round) {
      fan_out(50, [&](int i) {
        EXPECT_EQ(*number, 0);
        EXPECT(text->empty());
        *number = i + 1;
        text->assign(std::to_string(i));
        gmp::yield();
        EXPECT_EQ(*number, i + 1);
        EXPECT_EQ(*text, std::to_string(i));
      });
    }
    EXPECT_EQ(*number, -1);
  });
}

TEST_CASE("a local's value is destroyed when its goroutine ends", "[suite]") {
  gmp::local<std::shared_ptr<void>> slot;
  run_on_each([&] {
    const gmp::chan<int> destroyed;
    gmp::go([&slot, destroyed] {
      *slot = std::shared_ptr<void>(nullptr, [destroyed](void*) { destroyed.send(1); });
    });
    EXPECT_EQ(destroyed.recv(), 1);
  });
}

TEST_CASE("a new local does not see the value of one that was destroyed", "[suite]") {
  run_on_each([] {
    for (int round = 0; round < 10; ++round) {
      gmp::local<int> number;
      EXPECT_EQ(*number, 0);
      *number = 7;
    }
  });
}

TEST_CASE("a goroutine gets the stack size that it asks for", "[suite][short]") {
  run_on_each([] {
    const gmp::chan<bool> intact;
    // The sizes alternate, so that a small stack is there to be reused wrongly.
    for (int round = 0; round < 3; ++round) {
      gmp::go({.stack_size = 64U << 10U}, [intact] { intact.send(use_stack(8) == 8); });
      gmp::go({.name = "deep", .stack_size = 4U << 20U, .hint = 1},
              [intact] { intact.send(use_stack(600) == 600); });
      gmp::go([intact] { intact.send(use_stack(100) == 100); });
    }
    for (int i = 0; i < 9; ++i) {
      EXPECT_EQ(intact.recv(), true);
    }
  });
}

TEST_CASE("the stack_size option sizes every goroutine's stack", "[suite]") {
  run_on({.procs = 2, .stack_size = 4U << 20U},
         [] { fan_out(4, [](int) { EXPECT_EQ(use_stack(1500), 1500); }); });
}

TEST_CASE("run has a main thread's stack", "[suite]") {
  // The rest of the 8 MiB is for each frame's overhead, which sanitizers multiply.
  constexpr int kib = sanitized ? 4000 : 7000;
  run_on({.procs = 1, .stack_size = 64U << 10U}, [] { EXPECT_EQ(use_stack(kib), +kib); });
}

TEST_CASE("parked goroutines keep their stacks intact", "[suite]") {
  run_on_each([] {
    constexpr int count = scaled(4000);
    gmp::wait_group all_started;
    all_started.add(count);
    fan_out(count, [&](int i) {
      std::array<volatile int, 64> mine{};
      for (volatile int& word : mine) {
        word = i;
      }
      all_started.done();
      all_started.wait();
      EXPECT_EQ(std::count(mine.begin(), mine.end(), i), 64);
    });
  });
}

}  // namespace
}  // namespace test
