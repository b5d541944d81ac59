// Whom each steal policy robs, and of how much.
#include <gmpsched/gmpsched.hpp>

#include "support/catch.hpp"
#include "unit/schedulers.hpp"
#include "unit/user_policies.hpp"

#include <atomic>
#include <cstddef>
#include <utility>
#include <vector>

namespace {

// Victim and count.
using takes = std::vector<std::pair<std::size_t, std::size_t>>;

// P 0, with its random numbers chosen in advance.
struct scripted_thief {
  static std::size_t id() { return 0; }
  [[nodiscard]] std::size_t procs() const { return backlogs.size(); }
  [[nodiscard]] std::size_t backlog(std::size_t p) const { return backlogs.at(p); }
  std::size_t random(std::size_t /*bound*/) { return draws.at(drawn++); }

  std::size_t take(std::size_t victim, std::size_t count) {
    if (count > 0) {
      taken.emplace_back(victim, count);
    }
    return count;
  }

  std::vector<std::size_t> backlogs;
  std::vector<std::size_t> draws;
  std::size_t drawn = 0;
  takes taken{};
};

template <class Policy>
takes attempt(std::vector<std::size_t> backlogs, std::vector<std::size_t> draws) {
  scripted_thief thief{std::move(backlogs), std::move(draws)};
  Policy().steal(thief);
  return thief.taken;
}

// Keeps the P.
void hold_until(const auto& done) {
  while (!done()) {
    gmp::os::platform::sleep_for(50 * gmp::os::microsecond);
  }
}

// One P fills its queue while the other is kept busy, and then stays busy itself, so that all 64
// goroutines are stolen from a queue that nothing else touches.
template <class Policy>
gmp::statistics steal_a_whole_queue() {
  constexpr int count = 64;
  std::atomic<bool> occupied{false};
  std::atomic<bool> filled{false};
  std::atomic<int> ended{0};
  return unit::run_undisturbed<Policy>(2, [&] {
    gmp::go([&] {
      occupied = true;
      hold_until([&] { return filled.load(); });
    });
    hold_until([&] { return occupied.load(); });
    for (int i = 0; i < count; ++i) {
      gmp::go([&] { ++ended; });
    }
    filled = true;
    hold_until([&] { return ended == count; });
  });
}

}  // namespace

TEST_CASE("half takes half, rounded up, from the first victim with work", "[policies]") {
  CHECK(attempt<gmp::steal::half>({0, 10, 7, 90}, {1}) == takes{{1, 5}});
  CHECK(attempt<gmp::steal::half>({0, 10, 7, 90}, {2}) == takes{{2, 4}});
  CHECK(attempt<gmp::steal::half>({0, 1, 0, 0}, {2}) == takes{{1, 1}});
  CHECK(attempt<gmp::steal::half>({5, 0, 0, 0}, {0}).empty());
}

TEST_CASE("one takes one, and none takes nothing", "[policies]") {
  CHECK(attempt<gmp::steal::one>({0, 10, 7, 90}, {3}) == takes{{3, 1}});
  CHECK(attempt<gmp::steal::none>({0, 10, 7, 90}, {}).empty());
}

TEST_CASE("two_choice robs the busier of two, and looks no further", "[policies]") {
  CHECK(attempt<gmp::steal::two_choice>({0, 10, 7, 90}, {0, 1}) == takes{{1, 5}});
  CHECK(attempt<gmp::steal::two_choice>({0, 10, 7, 90}, {1, 2}) == takes{{3, 45}});
  CHECK(attempt<gmp::steal::two_choice>({0, 0, 0, 90}, {0, 1}).empty());
}

TEST_CASE("richest robs the busiest", "[policies]") {
  CHECK(attempt<unit::richest>({0, 10, 90, 7}, {}) == takes{{2, 45}});
}

TEST_CASE("a real scheduler moves as many as the policy asks for", "[policies]") {
  // The goroutine that occupies the other P is one more steal.
  const gmp::statistics singly = steal_a_whole_queue<gmp::steal::one>();
  CHECK(singly.stolen == 65);
  CHECK(singly.steals == 65);

  // 32, 16, 8, 4, 2, 1 and 1.
  const gmp::statistics by_halves = steal_a_whole_queue<gmp::steal::half>();
  CHECK(by_halves.stolen == 65);
  CHECK(by_halves.steals == 8);
}
