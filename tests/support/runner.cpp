#include "support/runner.hpp"

#include "support/helpers.hpp"
#include "support/watchdog.hpp"

#include <cstdio>
#include <cstdlib>

namespace test {

settings& current_settings() {
  static settings instance = [] {
    settings usual;
    usual.policies = DEFAULT_POLICIES;
    usual.time_limit = sanitized ? 600 : 120;
    return usual;
  }();
  return instance;
}

bool prepare_run(std::vector<std::string>& filter) {
  if (!choose_combination(current_settings().policies)) {
    return false;
  }
  const combination& policies = chosen_combination();
  if (filter.empty()) {
    filter.emplace_back(policies.name() == DEFAULT_POLICIES ? "~[.]" : "[suite]");
  }
  if (policies.preempt != "signal") {
    filter.emplace_back("~[signal]");
  }
  filter.emplace_back(policies.preempt == "none" ? "~[preemption]" : "~[no-preemption]");
  if (policies.steal == "none" && policies.queue != "global") {
    filter.emplace_back("~[stealing]");
  }
  // A sanitizer's own report says more.
  if (!sanitized) {
    name_crashes();
  }
  return true;
}

void test_starting(const std::string& name) {
  current_settings().current_test = name;
  arm_watchdog(name, std::chrono::seconds(current_settings().time_limit));
}

void test_ended() {
  if (const ledger unread = take_ledger(); unread.passed > 0 || !unread.failures.empty()) {
    std::fputs("An EXPECT was made outside the harness, where nobody reads it.\n", stderr);
    std::abort();
  }
}

}  // namespace test
