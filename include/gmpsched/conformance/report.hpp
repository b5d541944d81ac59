// What a conformance check is given, and what it finds.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

namespace gmpsched {

struct check_options {
  std::uint64_t seed = 1;
  // How long a poller may take to report something that has already happened.
  std::chrono::nanoseconds patience = std::chrono::seconds(10);
  // For each check. One that takes longer breaks the rule "hangs", and its thread is left behind.
  std::chrono::nanoseconds time_limit = std::chrono::minutes(2);
};

struct check_failure {
  std::string rule;   // one word, such as "duplicated"
  std::string check;  // what was being tried
  std::string detail;
};

struct check_report {
  std::string policy;
  std::uint64_t seed = 0;
  std::vector<check_failure> failures;
  std::vector<std::string> skipped;  // checks that were not made, each with the reason

  [[nodiscard]] bool passed() const noexcept { return failures.empty(); }

  [[nodiscard]] bool broke(std::string_view rule) const noexcept {
    return std::any_of(failures.begin(), failures.end(),
                       [&](const check_failure& failure) { return failure.rule == rule; });
  }

  friend std::ostream& operator<<(std::ostream& out, const check_report& report) {
    out << report.policy << (report.passed() ? ": passed" : ": FAILED") << " (seed " << report.seed
        << ")\n";
    for (const check_failure& failure : report.failures) {
      out << "  [" << failure.rule << "] " << failure.check << ": " << failure.detail << '\n';
    }
    for (const std::string& line : report.skipped) {
      out << "  skipped " << line << '\n';
    }
    return out;
  }
};

}  // namespace gmpsched
