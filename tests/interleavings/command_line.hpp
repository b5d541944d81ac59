// The `main` of each program of checks.
#pragma once

#include <initializer_list>

#include "checker.hpp"

namespace interleavings {

// Usage: PROGRAM [CHECK [PREEMPTIONS WEAK_EFFECTS]]
// Returns 0 if all passed, 1 for a counterexample, and 2 for any other failure.
int run_checks(int argc, char** argv, std::initializer_list<check> checks);

}  // namespace interleavings
