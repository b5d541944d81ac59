// Assertions on a conformance report, which show the report if they fail.
#pragma once

#include <gmpsched/conformance.hpp>

#include "support/catch.hpp"

#include <string>

namespace gmp = gmpsched;

namespace unit {

inline void check_passed(const gmp::check_report& report) {
  INFO(report);
  CHECK(report.passed());
}

template <class Policy>
void check_caught(const char* rule, const gmp::check_options& settings = {}) {
  const gmp::check_report report = gmp::check_policy_alone<Policy>(settings);
  INFO("expected [" << rule << "] from " << report);
  CHECK(report.broke(rule));
}

// Where the allocator hides it, as a sanitizer's does, the report must say so.
template <class Policy>
void check_allocation_caught() {
  if (gmp::conformance::detail::allocation_is_visible()) {
    check_caught<Policy>("allocates");
  } else {
    const gmp::check_report report = gmp::check_policy_alone<Policy>();
    REQUIRE(report.skipped.size() == 1);
    CHECK(report.skipped[0].starts_with("use of the heap"));
  }
}

}  // namespace unit
