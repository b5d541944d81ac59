// What the workloads share.
#pragma once

#include <gmpsched/gmpsched.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>

namespace benchmarks {

namespace gmp = gmpsched;
using steady = std::chrono::steady_clock;

inline long scaled(long count, double scale) {
  return std::max(1L, static_cast<long>(static_cast<double>(count) * scale));
}

inline double nanoseconds(steady::duration duration) {
  return std::chrono::duration<double, std::nano>(duration).count();
}

inline void check(bool correct) {
  if (!correct) {
    std::fputs("wrong result\n", stderr);
    std::abort();
  }
}

// Runs body(0) to body(n - 1), one goroutine each, and waits for all.
template <class Body>
void fan(long n, Body body) {
  gmp::wait_group group;
  for (long i = 0; i < n; ++i) {
    group.add(1);
    gmp::go([&, i] {
      body(i);
      group.done();
    });
  }
  group.wait();
}

// Turns a body that returns how many operations it did into a workload that returns their cost.
template <long (*Body)(double)>
double time_per_operation(double scale) {
  const auto start = steady::now();
  const long operations = Body(scale);
  return nanoseconds(steady::now() - start) / static_cast<double>(operations);
}

}  // namespace benchmarks
