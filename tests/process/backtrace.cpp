// Backtraces on a reused stack show the user's frames and stop at the goroutine's entry.
#include "support/child.hpp"
#include "support/harness.hpp"

#include <execinfo.h>
#include <algorithm>
#include <array>
#include <csignal>
#include <span>

namespace test {
namespace {

// The volatile objects keep these calls from becoming jumps, which leave no frame.
[[gnu::noinline]] void earlier_tenant(int depth) {
  const volatile int kept = depth;
  if (depth > 0) {
    earlier_tenant(depth - 1);
  } else {
    gmp::yield();
  }
  EXPECT_EQ(+kept, depth);
}

[[gnu::noinline]] void users_function(const std::function<void(void*)>& inspect) {
  const volatile bool kept = true;
  gmp::yield();
  inspect(__builtin_return_address(0));
  EXPECT(kept);
}

// Calls inspect with an address in the caller of users_function.
void on_reused_stack(const std::function<void(void*)>& inspect) {
  make_scheduler({.procs = 1})->run([&] {
    fan_out(2, [](int) { earlier_tenant(200); });
    fan_out(2, [&](int) { users_function(inspect); });
  });
}

TEST_CASE("backtrace() shows the user's frames and stops", "[process]") {
  check_in_child([] {
    on_reused_stack([](void* caller) {
      std::array<void*, 100> frames{};
      const int depth = backtrace(frames.data(), frames.size());
      EXPECT_EQ(std::count(frames.begin(), frames.end(), caller), 1);
      EXPECT_LE(depth, 30);
    });
  });
}

TEST_CASE("gdb's bt shows the user's frames and stops", "[.gdb]") {
  const child_result child =
      run_in_child([] { on_reused_stack([](void*) { std::raise(SIGTRAP); }); },
                   {"gdb", "-nx", "-batch", "-ex", "run", "-ex", "bt", "--args"});
  INFO(child.output);
  CHECK(contains(child.output, "users_function"));
  for (const char* sign_of_trouble :
       {"earlier_tenant", "Backtrace stopped", "0x0000000000000000 in", "#30 "}) {
    CHECK_FALSE(contains(child.output, sign_of_trouble));
  }
}

}  // namespace
}  // namespace test
