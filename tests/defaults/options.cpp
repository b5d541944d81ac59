// gmp::options.
#include "support/harness.hpp"

#include <csignal>
#include <stdexcept>

namespace test {
namespace {

void check_refused(const gmp::options& options, std::string_view field) {
  const std::string message =
      message_of<std::invalid_argument>([&] { return make_scheduler(options); });
  CAPTURE(field, message);
  CHECK(contains(message, field));
}

TEST_CASE("options has its documented defaults", "[defaults]") {
  const gmp::options options{};
  CHECK(options.procs == 0);
  CHECK(options.stack_size == 256 * 1024);
  CHECK(options.max_threads == 10'000);
  CHECK((options.time_slice == 10ms));
  CHECK((options.shutdown_grace == 2s));
  CHECK_FALSE(options.spin.has_value());
  CHECK(options.preempt_signal == SIGURG);
}

TEST_CASE("an option that makes no sense is refused by name", "[defaults]") {
  check_refused({.procs = 1025}, "procs");
  check_refused({.procs = static_cast<std::size_t>(-1)}, "procs");
  check_refused({.stack_size = 0}, "stack_size");
  check_refused({.stack_size = (16U << 10U) - 1}, "stack_size");
  check_refused({.stack_size = (1U << 30U) + 1}, "stack_size");
  check_refused({.max_threads = 0}, "max_threads");
  check_refused({.procs = 8, .max_threads = 4}, "max_threads");
  check_refused({.time_slice = 0ms}, "time_slice");
  check_refused({.time_slice = -1ms}, "time_slice");
  check_refused({.shutdown_grace = -1ms}, "shutdown_grace");
  check_refused({.spin = -1us}, "spin");
  for (const int signal : {-1, 0, SIGKILL, SIGSTOP, SIGSEGV, 1000}) {
    check_refused({.preempt_signal = signal}, "preempt_signal");
  }
}

TEST_CASE("options at their limits work", "[defaults]") {
  constexpr auto longest = std::chrono::nanoseconds::max();
  // Sanitizers' frames and reports need more than the smallest stack.
  constexpr std::size_t smallest_stack = sanitized ? 128U << 10U : 16U << 10U;
  for (const gmp::options& options : {
           gmp::options{.procs = 1024},
           gmp::options{.procs = 2, .stack_size = smallest_stack},
           gmp::options{.procs = 2, .stack_size = 100'001},
           gmp::options{.procs = 2, .stack_size = 1U << 30U},
           gmp::options{.procs = 2, .time_slice = 1ns},
           gmp::options{.procs = 2, .time_slice = longest, .shutdown_grace = longest},
           gmp::options{.procs = 2, .spin = longest},
       }) {
    run_on(options, [] {
      std::atomic<int> sum = 0;
      fan_out(10, [&](int i) {
        gmp::sleep_for(100us);
        sum += i;
      });
      EXPECT_EQ(sum.load(), 45);
    });
  }
}

}  // namespace
}  // namespace test
