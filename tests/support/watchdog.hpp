// Ends a process that hangs, and says what it was doing. It is an alarm and not a thread, so that
// tests can count threads and fork.
#pragma once

#include <chrono>
#include <string_view>

namespace test {

// Aborts unless it is called again within the limit. A limit of zero turns it off.
void arm_watchdog(std::string_view doing, std::chrono::seconds limit);

// Makes a crash say what the watchdog was last told.
void name_crashes();

}  // namespace test
