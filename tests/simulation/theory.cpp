// The simulator against results that can be worked out.
#include <gmpsched/sim.hpp>

#include "support/catch.hpp"
#include "support/helpers.hpp"

#include <algorithm>
#include <cmath>

namespace test {
namespace {

namespace sim = gmp::sim;
using seconds = std::chrono::duration<double>;

constexpr auto node_work = 1ms;

void fork_and_join(int depth) {
  sim::work(node_work);
  if (depth > 0) {
    auto left = gmp::async([depth] { fork_and_join(depth - 1); });
    fork_and_join(depth - 1);
    left.get();
  }
}

TEST_CASE("fork and join keeps to the work and span bounds", "[theory]") {
  constexpr int depth = 9;
  const double work = seconds(((2 << depth) - 1) * node_work).count();
  const double span = seconds((depth + 1) * node_work).count();
  for (const std::size_t procs : {1U, 2U, 8U, 64U, 256U}) {
    sim::scheduler<> scheduler({.procs = procs}, {.seed = procs, .costs = sim::costs::none()});
    const auto start = scheduler.now();
    scheduler.run([] { fork_and_join(depth); });
    const double taken = seconds(scheduler.now() - start).count();
    const double share = work / static_cast<double>(procs);
    CAPTURE(procs);
    CHECK(taken >= std::max(share, span));
    CHECK(taken <= share + span);  // Brent's bound for a scheduler that leaves no P idle
  }
}

// Erlang's C formula, for a mean service time of 1.
double mean_wait_in_theory(int servers, double arrival_rate) {
  double blocking = 1;
  for (int n = 1; n <= servers; ++n) {
    blocking = arrival_rate * blocking / (n + (arrival_rate * blocking));
  }
  const double must_wait = blocking / (1 - (arrival_rate / servers * (1 - blocking)));
  return must_wait / (servers - arrival_rate);
}

double exponential(random_source& random) {
  return -std::log1p(-std::ldexp(static_cast<double>(random.next() >> 11U), -53));
}

// The Ps are the servers. A job arrives when its sleep ends, so that no P is spent on making jobs.
// The mean wait is the same in any order of service that does not look at a job's length.
double mean_wait_in_simulation(int servers, double arrival_rate) {
  constexpr int jobs = 200'000;
  constexpr seconds service = 10ms;
  sim::scheduler<> scheduler({.procs = static_cast<std::size_t>(servers), .time_slice = 1h},
                             {.costs = sim::costs::none()});
  seconds waited{};
  scheduler.run([&] {
    random_source random(1);
    gmp::wait_group group;
    auto arrival = gmp::clock::now() + 10s;
    for (int i = 0; i < jobs; ++i) {
      arrival +=
          std::chrono::ceil<gmp::clock::duration>(service * exponential(random) / arrival_rate);
      gmp::sleep_until(arrival - 10s);
      group.go([&waited, arrival, length = service * exponential(random)] {
        gmp::sleep_until(arrival);
        waited += gmp::clock::now() - arrival;
        sim::work(length);
      });
    }
    group.wait();
  });
  return waited / service / jobs;
}

TEST_CASE("the mean wait is that of an M/M/c queue", "[theory]") {
  for (const int servers : {1, 4}) {
    const double arrival_rate = 0.7 * servers;
    const double expected = mean_wait_in_theory(servers, arrival_rate);
    const double measured = mean_wait_in_simulation(servers, arrival_rate);
    CAPTURE(servers, expected, measured);
    CHECK(std::abs((measured / expected) - 1) < 0.05);
  }
}

TEST_CASE("256 Ps share 100,000 goroutines", "[theory]") {
  constexpr int parents = 250;
  constexpr int children = 400;
  constexpr auto each = 500us;
  sim::scheduler<> scheduler({.procs = 256});
  int finished = 0;
  const auto start = scheduler.now();
  scheduler.run([&] {
    fan_out(parents, [&](int /*parent*/) {
      fan_out(children, [&](int /*child*/) {
        sim::work(each);
        ++finished;
      });
    });
  });
  const seconds ideal = seconds(parents * children * each) / 256;
  const double slowdown = (scheduler.now() - start) / ideal;
  CHECK(finished == parents * children);
  CHECK(slowdown >= 1);
  CHECK(slowdown < 1.25);
  CHECK(std::ranges::min(scheduler.stats().busy) > ideal / 2);
}

}  // namespace
}  // namespace test
