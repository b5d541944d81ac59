#include "support/harness.hpp"

#include "support/watchdog.hpp"

namespace test {
namespace {

void check_with(const std::string& detail, const action& body) {
  const settings& now = current_settings();
  const std::string context =
      chosen_combination().name() + ", seed " + std::to_string(now.seed) + detail;
  INFO(context);
  arm_watchdog(now.current_test + " (" + context + ")", std::chrono::seconds(now.time_limit));
  CHECK_NOTHROW(body());
  const ledger result = take_ledger();
  for (const std::string& failure : result.failures) {
    FAIL_CHECK(failure);
  }
  const std::size_t checks_made = result.passed + result.failures.size();
  CHECK(checks_made > 0);
}

std::string describe(std::size_t procs) { return ", procs " + std::to_string(procs); }

}  // namespace

int sized(int usual, int full) { return scaled(current_settings().full_size ? full : usual); }

void check(const action& body) { check_with("", body); }

void for_each_procs(const std::function<void(std::size_t)>& body) {
  for (const std::size_t procs : {1U, 2U, 8U}) {
    check_with(describe(procs), [&] { body(procs); });
  }
}

void with_scheduler(const gmp::options& options, const scenario& body) {
  check_with(describe(options.procs), [&] { body(*make_scheduler(options)); });
}

void with_each_scheduler(const scenario& body) {
  for_each_procs([&](std::size_t procs) { body(*make_scheduler({.procs = procs})); });
}

void run_on(const gmp::options& options, const action& body) {
  with_scheduler(options, [&](any_scheduler& scheduler) { scheduler.run(body); });
}

void run_on_each(const action& body) {
  with_each_scheduler([&](any_scheduler& scheduler) { scheduler.run(body); });
}

}  // namespace test
