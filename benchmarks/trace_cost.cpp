// What one trace event costs: the same loop with tracing on and off, over the events recorded.
// Usage: trace_cost [ITERATIONS]
#include <gmpsched/gmpsched.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <sstream>
#include <string>

namespace gmp = gmpsched;

namespace {

using loop = void (*)(long iterations);

void regions(long iterations) {
  for (long i = 0; i < iterations; ++i) {
    const gmp::trace_region region("region");
  }
}

void pingpong(long iterations) {
  const gmp::chan<long> ball;
  gmp::scope players;
  players.go([&] {
    for (const long count : ball) {
      ball.send(count);
    }
  });
  for (long i = 0; i < iterations; ++i) {
    ball.send(i);
    static_cast<void>(ball.recv());
  }
  ball.close();
}

double nanoseconds_for(gmp::scheduler<>& scheduler, loop body, long iterations) {
  return scheduler.run([&] {
    const auto start = std::chrono::steady_clock::now();
    body(iterations);
    const auto taken = std::chrono::steady_clock::now() - start;
    return std::chrono::duration<double, std::nano>(taken).count();
  });
}

// With the smallest buffer nearly every event is dropped, and the trace says how many were.
double count_events(gmp::scheduler<>& scheduler, loop body, long iterations) {
  scheduler.start_trace(16);
  nanoseconds_for(scheduler, body, iterations);
  std::ostringstream out;
  scheduler.stop_trace(out);
  const std::string json = out.str();
  return std::stod(json.substr(json.rfind(':') + 1));
}

void measure(const char* name, loop body, long iterations) {
  constexpr int rounds = 7;
  gmp::scheduler<> scheduler({.procs = 1});
  double off = std::numeric_limits<double>::max();
  double on = off;
  for (int round = 0; round < rounds; ++round) {
    off = std::min(off, nanoseconds_for(scheduler, body, iterations));
    scheduler.start_trace();
    on = std::min(on, nanoseconds_for(scheduler, body, iterations));
    std::ostream nowhere(nullptr);
    scheduler.stop_trace(nowhere);
  }
  const double events = count_events(scheduler, body, iterations);
  const auto count = static_cast<double>(iterations);
  std::printf("%-9s %7.1f %7.1f %7.2f %9.1f\n", name, off / count, on / count, events / count,
              (on - off) / events);
}

}  // namespace

int main(int argc, char** argv) {
  const long iterations = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 2'000'000;
  if (iterations < 1000) {
    std::fputs("Usage: trace_cost [ITERATIONS]\nITERATIONS is at least 1000.\n", stderr);
    return 2;
  }
  std::puts("loop       off ns   on ns  events  ns/event");
  measure("region", regions, iterations);
  measure("pingpong", pingpong, iterations);
}
