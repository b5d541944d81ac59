// What lab::compare runs, in what order, and what it records.
#include "lab/schedulers.hpp"
#include "support/catch.hpp"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

using namespace std::chrono_literals;
using lab_test::real;
using lab_test::simulated;

namespace {

lab::workload nothing() {
  return {"nothing", [] {}};
}

std::vector<std::size_t> order_for(std::uint64_t seed) {
  const lab::plan plan{.procs = {1, 2, 3, 4, 5, 6, 7, 8}, .repeats = 2, .seed = seed};
  std::vector<std::size_t> order;
  for (const lab::row& run : lab::compare(plan, {simulated()}, {nothing()}).rows) {
    order.push_back(run.order);
  }
  return order;
}

}  // namespace

TEST_CASE("one call compares real and simulated schedulers", "[lab]") {
  const lab::results found = lab_test::compare_real_and_simulated(
      {.procs = {1, 3}, .repeats = 2, .seed = 40}, lab::workload([] {
        gmp::async([] { gmp::sleep_for(2ms); }).get();
        return 42;
      }));
  REQUIRE(found.rows.size() == 8);
  for (std::size_t i = 0; i < found.rows.size(); ++i) {
    const lab::row& run = found.rows[i];
    CHECK(run.procs == (i % 2 == 0 ? 1 : 3));
    CHECK(run.simulated == (i / 2 % 2 == 1));
    CHECK(run.repeat == i / 4);
    CHECK(run.seed == 40 + run.repeat);
    CHECK(run.policies.queue == gmp::queue::ring<>::name);
    CHECK(run.time.elapsed >= 2ms);
    CHECK(run.stats.spawned == 2);
    CHECK(run.measures.empty());
  }
  CHECK(!found.environment.machine.empty());
  CHECK(found.environment.cores >= 1);
  CHECK(found.environment.compiler.find(__VERSION__) != std::string::npos);
}

TEST_CASE("only real schedulers are warmed up, and progress counts every run", "[lab]") {
  std::vector<bool> was_simulated;
  std::vector<std::size_t> reported;
  const auto progress = [&](std::size_t done, std::size_t total) {
    reported.push_back(done);
    CHECK(total == 7);
  };
  const lab::results found = lab::compare(
      {.procs = {1}, .repeats = 2, .warm_ups = 3, .progress = progress}, {simulated(), real()},
      {lab::workload([&] { was_simulated.push_back(gmp::sim::driven_world != nullptr); })});
  CHECK(found.rows.size() == 4);
  CHECK(reported == std::vector<std::size_t>{1, 2, 3, 4, 5, 6, 7});
  CHECK(std::ranges::count(was_simulated, true) == 2);
  CHECK(std::ranges::find(was_simulated, true) - was_simulated.begin() >= 3);
}

TEST_CASE("each repeat has its own order, which the seed fixes", "[lab]") {
  const std::vector<std::size_t> order = order_for(1);
  CHECK(order == order_for(1));
  CHECK(order != order_for(2));
  std::vector<std::size_t> places(8);
  std::iota(places.begin(), places.end(), std::size_t{0});
  const std::vector<std::size_t> first(order.begin(), order.begin() + 8);
  std::vector<std::size_t> second;
  for (const std::size_t place : places) {
    second.push_back(order[8 + place] - 8);
  }
  CHECK(std::ranges::is_permutation(first, places));
  CHECK(std::ranges::is_permutation(second, places));
  CHECK(first != places);
  CHECK(first != second);
}

TEST_CASE("a simulated comparison repeats to the byte", "[lab]") {
  const auto table = [] {
    std::ostringstream out;
    lab::compare({.procs = {1, 8}, .repeats = 2}, {simulated()},
                 {lab::workload(lab::requests{.count = 200})})
        .write_csv(out);
    return out.str();
  };
  CHECK(table() == table());
}

TEST_CASE("a variant's options replace the plan's", "[lab]") {
  lab::variant patient = simulated();
  patient.options = gmp::options{.procs = 7, .time_slice = 1h};
  const lab::requests two_long{.count = 2, .load = 1e9, .shortest = 50ms, .longest = 50ms};
  const lab::results found =
      lab::compare({.procs = {1}, .repeats = 1, .options = {.time_slice = 1ms}},
                   {simulated(), patient}, {lab::workload(two_long)});
  CHECK(found.rows[0].stats.preemptions > 10);
  CHECK(found.rows[1].stats.preemptions == 0);
  CHECK(found.rows[1].procs == 1);
}

TEST_CASE("a workload can leave its set-up out of the times, and add measures", "[lab]") {
  const lab::workload work("timed", [](lab::trial& current) -> lab::measures {
    gmp::sim::work(1s);
    current.restart_timing();
    gmp::sim::work(3ms);
    gmp::sleep_for(1h);
    current.stop_timing();
    gmp::sim::work(1s);
    return {{"seen_procs", static_cast<double>(current.procs())}};
  });
  const lab::row run =
      lab::compare({.repeats = 1, .costs = gmp::sim::costs::none()}, {simulated()}, {work}).rows[0];
  CHECK(std::chrono::round<std::chrono::milliseconds>(run.time.elapsed) == 1h + 3ms);
  CHECK(std::chrono::round<std::chrono::milliseconds>(run.time.cpu) == 3ms);
  CHECK(run.procs == 4);
  CHECK(run.measured("seen_procs") == 4.0);
  CHECK(!run.measured("other"));
}

TEST_CASE("a bad plan is refused before anything runs", "[lab]") {
  int runs = 0;
  const lab::workload work([&] { ++runs; });
  CHECK_THROWS_AS(lab::compare({.repeats = 0}, {real()}, {work}), std::invalid_argument);
  CHECK_THROWS_AS(lab::compare({.procs = {}}, {real()}, {work}), std::invalid_argument);
  CHECK_THROWS_AS(lab::compare({.procs = {1, 9999}}, {real()}, {work}), std::invalid_argument);
  CHECK_THROWS_AS(lab::compare({}, {real(), lab::variant{}}, {work}), std::invalid_argument);
  CHECK_THROWS_AS(lab::compare({}, {}, {work}), std::invalid_argument);
  CHECK(runs == 0);
}

TEST_CASE("a workload's exception ends the comparison", "[lab]") {
  const lab::workload work([] { throw std::range_error("wrong answer"); });
  CHECK_THROWS_AS(lab::compare({}, {real()}, {work}), std::range_error);
  CHECK_THROWS_AS(lab::compare({}, {simulated()}, {work}), std::range_error);
}

TEST_CASE("a measure cannot take another column's name", "[lab]") {
  for (const char* const name : {"seconds", "steals", "p99"}) {
    const lab::workload work([&] { return lab::measures{{"p99", 1}, {name, 2}}; });
    CHECK_THROWS_AS(lab::compare({}, {simulated()}, {work}), std::invalid_argument);
  }
}
