// A seeded mix of everything that a scheduler does. It reports through EXPECT.
#pragma once

#include "support/helpers.hpp"

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

namespace test {

struct stress_plan {
  std::uint64_t seed = 1;
  std::chrono::milliseconds length{};
  std::size_t procs = 0;
  // Called with each scheduler's statistics once all of its goroutines have ended.
  std::function<void(const gmp::statistics&)> progress = [](const gmp::statistics&) {};
};

// Runs one scheduler after another, with the chosen policies and random options, until the time is
// up.
void stress(const stress_plan& plan);

// A short, self-checking piece of work for a goroutine. Each ends under every policy and any
// max_threads.
using activity = void (*)(random_source&);

std::span<const activity> activities();

// Without those that need real threads or real time.
std::span<const activity> simulable_activities();

}  // namespace test
