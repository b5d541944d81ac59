// What the main function needs. It includes nothing of the library's, so that a change to the
// library does not compile Catch2's runner again.
#pragma once

#include "support/child.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace test {

struct settings {
  std::string program;
  std::string policies;
  std::string current_test;
  std::uint64_t seed = 1;
  int time_limit = 0;  // in seconds
  bool full_size = false;
};

settings& current_settings();

// The command that this program runs under, which Meson passes in MESON_EXE_WRAPPER. Empty if none.
std::vector<std::string> emulator();

// Chooses the policies, and narrows the filter to the tests that apply to them.
bool prepare_run(std::vector<std::string>& filter);

void test_starting(const std::string& name);
void test_ended();

}  // namespace test
