// What ends the process, and what it says.
#include "support/child.hpp"
#include "support/harness.hpp"
#include "support/refuse.hpp"

#include <array>
#include <csignal>
#include <limits>
#include <stdexcept>

namespace test {
namespace {

[[gnu::noinline]] int recurse(int depth) {
  // Large enough to fill run's stack before ThreadSanitizer's own, which holds 65,536 calls.
  std::array<volatile char, 500> frame{};
  keep_in_memory(frame.data());
  if (depth == std::numeric_limits<int>::max()) {
    return 0;
  }
  return recurse(depth + 1) + frame.back();
}

// Its only write is far beyond the guard, in what may be another goroutine's stack.
[[gnu::noinline]] void enter_huge_frame() {
  std::array<volatile char, 1U << 20U> frame;
  keep_in_memory(frame.data());
  frame.front() = 1;
}

// Runs body among parked goroutines, so that a missing guard means mapped memory and no fault.
void run_among_neighbours(int neighbours, const action& body) {
  make_scheduler({.procs = 1})->run([&] {
    const gmp::chan<void> start;
    const auto park_half = [&] {
      for (int i = 0; i < neighbours / 2; ++i) {
        gmp::go([] { gmp::sleep_for(forever); });
      }
      gmp::sleep_for(5ms);
    };
    gmp::wait_group ended;
    ended.add(1);
    park_half();
    gmp::go({.name = "culprit"}, [&] {
      static_cast<void>(start.recv());
      body();
      ended.done();
    });
    park_half();
    start.send();
    ended.wait();
  });
}

void check_overflowed(const child_result& child) {
  check_died_saying(child, {"stack overflow", "culprit", "stack_size"});
}

TEST_CASE("endless recursion dies at the guard", "[process]") {
  check_overflowed(run_in_child([] { run_among_neighbours(40, [] { recurse(0); }); }));
}

TEST_CASE("a frame larger than the stack dies at the guard", "[process]") {
  check_overflowed(run_in_child([] { run_among_neighbours(40, enter_huge_frame); }));
}

TEST_CASE("with mprotect guards, a stack that was parked long ago still has one",
          "[process][native]") {
  check_overflowed(run_in_child([] {
    refuse_guard_advice();
    // More than the kernel allows mappings for.
    run_among_neighbours(scaled(80'000), [] { recurse(0); });
  }));
}

TEST_CASE("without process_madvise, stacks still have guards", "[process][native]") {
  check_overflowed(run_in_child([] {
    refuse_process_madvise();
    run_among_neighbours(400, enter_huge_frame);
  }));
}

TEST_CASE("an overflow of run's own stack is reported", "[process]") {
  check_died_saying(run_in_child([] { make_scheduler({})->run([] { recurse(0); }); }),
                    {"stack overflow"});
}

TEST_CASE("another fault is not called an overflow", "[process]") {
  const child_result child = run_in_child([] {
    run_among_neighbours(2, [] {
      static const int read_only = 1;
      *const_cast<volatile int*>(&read_only) = 2;
    });
  });
  check_died_saying(child, {});
  CHECK_FALSE(contains(child.output, "stack overflow"));
  CHECK((sanitized || child.signal == SIGSEGV));
}

TEST_CASE("an exception that escapes a goroutine ends the process", "[process]") {
  check_died_saying(
      run_in_child([] { run_among_neighbours(2, [] { throw std::runtime_error("the cause"); }); }),
      {"culprit", "the cause"});
  check_died_saying(run_in_child([] { run_among_neighbours(2, [] { throw 42; }); }), {"culprit"});
}

}  // namespace
}  // namespace test
