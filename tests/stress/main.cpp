// Runs the stress mix on the default scheduler. Usage: stress SEED SECONDS PROCS
#include "stress/stress.hpp"
#include "support/watchdog.hpp"

#include <charconv>
#include <iostream>
#include <optional>

namespace {

std::optional<std::uint64_t> parse(std::string_view text) {
  std::uint64_t value = 0;
  const char* const end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value);
  return result.ec == std::errc() && result.ptr == end ? std::optional(value) : std::nullopt;
}

}  // namespace

int main(int argc, char** argv) {
  const auto argument = [&](int i) { return argc == 4 ? parse(argv[i]) : std::nullopt; };
  const auto seed = argument(1);
  const auto seconds = argument(2);
  const auto procs = argument(3);
  if (!seed || !seconds || !procs || *procs == 0 || *procs > 512) {
    std::cerr << "Usage: stress SEED SECONDS PROCS\nPROCS is from 1 to 512.\n";
    return 2;
  }

  std::uint64_t schedulers = 0;
  gmp::statistics total{};
  // No scheduler lives for more than a few seconds.
  const auto expect_progress = [&] {
    test::arm_watchdog("stress, scheduler " + std::to_string(++schedulers),
                       std::chrono::seconds(90));
  };
  expect_progress();
  test::stress({.seed = *seed,
                .length = std::chrono::seconds(*seconds),
                .procs = *procs,
                .progress = [&](const gmp::statistics& stats) {
                  total.spawned += stats.spawned;
                  total.steals += stats.steals;
                  total.preemptions += stats.preemptions;
                  total.handoffs += stats.handoffs;
                  expect_progress();
                }});
  std::cout << schedulers - 1 << " schedulers, " << total.spawned << " goroutines, " << total.steals
            << " steals, " << total.preemptions << " preemptions, " << total.handoffs
            << " hand-offs\n";
  return test::finish_ledger();
}
