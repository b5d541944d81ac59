// Requests answered beside batch jobs that never yield, under each preemption policy.
#include <gmpsched/gmpsched.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iomanip>
#include <iostream>
#include <string_view>
#include <vector>

namespace gmp = gmpsched;
using namespace std::chrono_literals;

namespace {

using milliseconds = std::chrono::duration<double, std::milli>;
using batch_job = std::uint64_t (*)(std::uint64_t seed);

constexpr std::size_t procs = 2;
constexpr std::uint64_t job_count = 8;
constexpr long steps_per_job = 60'000'000;
constexpr auto request_interval = 1ms;

std::uint64_t scramble(std::uint64_t state) {
  state ^= state << 13U;
  state ^= state >> 7U;
  return state ^ (state << 17U);
}

// Makes no call into the library, like most code that was written without goroutines in mind.
std::uint64_t plain_job(std::uint64_t state) {
  for (long step = 0; step < steps_per_job; ++step) {
    state = scramble(state);
  }
  return state;
}

// The same job, edited to give way when the scheduler asks.
std::uint64_t job_with_safepoints(std::uint64_t state) {
  for (long step = 0; step < steps_per_job; ++step) {
    state = scramble(state);
    gmp::safepoint();
  }
  return state;
}

// Answers a request every interval until `closing_time`, and returns how long each waited. A wait
// counts from when the request was due, so a stall shows in every request that it held up.
std::vector<milliseconds> serve(gmp::clock::time_point opening_time,
                                const std::atomic<gmp::clock::time_point>& closing_time) {
  std::vector<milliseconds> waits;
  auto due = opening_time;
  do {
    due += request_interval;
    gmp::sleep_until(due);
    waits.emplace_back(gmp::clock::now() - due);
  } while (due < closing_time.load());
  return waits;
}

struct outcome {
  milliseconds p50{};
  milliseconds p99{};
  milliseconds batch_time{};
  std::uint64_t checksum = 0;
};

outcome serve_beside(batch_job job) {
  const auto start = gmp::clock::now();
  std::atomic<gmp::clock::time_point> end = gmp::clock::time_point::max();
  auto server = gmp::async([&] { return serve(start, end); });

  std::atomic<std::uint64_t> checksum = 0;
  gmp::with_scope([&](gmp::scope& batch) {
    for (std::uint64_t seed = 1; seed <= job_count; ++seed) {
      batch.go([&, seed] { checksum += job(seed); });
    }
  });
  end = gmp::clock::now();

  std::vector<milliseconds> waits = server.get();
  std::ranges::sort(waits);
  return {.p50 = waits[waits.size() / 2],
          .p99 = waits[waits.size() * 99 / 100],
          .batch_time = end.load() - start,
          .checksum = checksum};
}

void print_row(std::string_view label, const auto& p50, const auto& p99, const auto& batch_time) {
  std::cout << std::left << std::setw(40) << label << std::right << std::setw(10) << p50
            << std::setw(10) << p99 << std::setw(12) << batch_time << '\n'
            << std::flush;
}

template <class Preempt>
outcome measure(std::string_view label, batch_job job) {
  gmp::scheduler<Preempt> scheduler({.procs = procs});
  const outcome result = scheduler.run([job] { return serve_beside(job); });
  print_row(label, result.p50.count(), result.p99.count(), result.batch_time.count());
  return result;
}

}  // namespace

int main() {
  namespace preempt = gmp::preempt;

  std::cout << "A request is due every " << request_interval.count() << " ms while " << job_count
            << " batch jobs share " << procs << " Ps. How long does it wait?\n\n"
            << std::fixed << std::setprecision(1);
  print_row("", "p50, ms", "p99, ms", "batch, ms");
  const outcome never = measure<preempt::none>("preempt::none", plain_job);
  const outcome unedited = measure<preempt::cooperative>("preempt::cooperative", plain_job);
  const outcome edited =
      measure<preempt::cooperative>("preempt::cooperative, with safepoint()", job_with_safepoints);
  const outcome signalled = measure<preempt::signal>("preempt::signal (the default)", plain_job);

  for (const outcome& other : {unedited, edited, signalled}) {
    if (other.checksum != never.checksum) {
      std::cerr << "The batch's result depends on the policy.\n";
      return EXIT_FAILURE;
    }
  }
  // The median, because other load on the machine can decide the tail.
  if (signalled.p50 >= never.p50) {
    std::cerr << "Preemption did not shorten the wait.\n";
    return EXIT_FAILURE;
  }
  return EXIT_SUCCESS;
}
