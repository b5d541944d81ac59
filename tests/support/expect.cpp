#include "support/expect.hpp"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <mutex>

namespace test {
namespace {

// A check inside a loop can fail a million times.
constexpr std::size_t most_failures = 20;

struct shared_ledger {
  // Relaxed, so that a check orders nothing and hides no race from ThreadSanitizer.
  std::atomic<std::size_t> passed = 0;
  std::mutex mutex;
  std::vector<std::string> failures;
};

shared_ledger& shared() {
  static shared_ledger instance;
  return instance;
}

bool record_failure(const site& where, const std::string& detail) {
  std::string text = where.file;
  text.append(":")
      .append(std::to_string(where.line))
      .append(": expected ")
      .append(where.expression)
      .append(detail);
  const std::lock_guard lock(shared().mutex);
  if (shared().failures.size() < most_failures) {
    // Printed now as well, because a hang or a crash often follows a failed check.
    std::fprintf(stderr, "%s\n", text.c_str());
    shared().failures.push_back(std::move(text));
  }
  return false;
}

}  // namespace

bool expect(bool held, const site& where) {
  if (!held) {
    return record_failure(where, "");
  }
  shared().passed.fetch_add(1, std::memory_order_relaxed);
  return true;
}

bool fail(const site& where, const std::string& left, const std::string& right) {
  return record_failure(where, ", got " + left + " and " + right);
}

ledger take_ledger() {
  const std::lock_guard lock(shared().mutex);
  return {.passed = shared().passed.exchange(0), .failures = std::exchange(shared().failures, {})};
}

int finish_ledger() {
  const ledger result = take_ledger();
  std::fprintf(stderr, "%zu checks held, %zu failed\n", result.passed, result.failures.size());
  return result.passed > 0 && result.failures.empty() ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace test
