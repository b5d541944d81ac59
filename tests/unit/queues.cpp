// Each built-in queue against a deque, which says exactly what every operation must give.
#include <gmpsched/core/random.hpp>
#include <gmpsched/policy/queue/chase_lev.hpp>
#include <gmpsched/policy/queue/global.hpp>
#include <gmpsched/policy/queue/locked.hpp>
#include <gmpsched/policy/queue/mutex.hpp>
#include <gmpsched/policy/queue/ring.hpp>

#include "support/catch.hpp"

#include <cstddef>
#include <cstdint>
#include <deque>
#include <limits>
#include <vector>

namespace gmp = gmpsched;
using gmp::runnable;

namespace {

enum class owner_takes : bool { oldest, newest };

struct model {
  bool push(runnable g) {
    if (held.size() == capacity) {
      return false;
    }
    held.push_back(g);
    return true;
  }

  runnable take(owner_takes end) {
    if (held.empty()) {
      return {};
    }
    const runnable g = end == owner_takes::oldest ? held.front() : held.back();
    end == owner_takes::oldest ? held.pop_front() : held.pop_back();
    return g;
  }

  std::vector<runnable> steal(std::size_t most) {
    std::vector<runnable> loot;
    while (loot.size() < most && !held.empty()) {
      loot.push_back(take(owner_takes::oldest));
    }
    return loot;
  }

  std::size_t capacity;
  std::deque<runnable> held{};
};

template <class Policy>
void compare_with_model(std::size_t capacity, owner_takes end) {
  constexpr std::size_t steps = 4000;
  constexpr std::size_t tide = 500;
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    CAPTURE(seed);
    gmp::core::random_source random(seed);
    std::vector<gmp::core::goroutine> goroutines(steps);
    gmp::queue::concurrent_form<Policy, gmp::os::platform> queue;
    model expected{capacity};

    for (std::size_t step = 0; step < steps; ++step) {
      const bool rising = step / tide % 2 == 0;
      if (random.below(100) < (rising ? 95U : 40U)) {
        const runnable g(&goroutines[step]);
        REQUIRE(queue.push(g) == expected.push(g));
      } else if (random.below(4) != 0) {
        REQUIRE(queue.pop().get() == expected.take(end).get());
      } else {
        const std::size_t most = random.below(12);
        std::vector<runnable> loot(most);
        loot.resize(queue.steal(loot));
        REQUIRE((loot == expected.steal(most)));
      }
      REQUIRE(queue.size() == expected.held.size());
    }
  }
}

}  // namespace

TEST_CASE("ring is first in, first out, and holds exactly its capacity", "[queues]") {
  compare_with_model<gmp::queue::ring<>>(256, owner_takes::oldest);
  compare_with_model<gmp::queue::ring<2>>(2, owner_takes::oldest);
}

TEST_CASE("mutex is first in, first out, with no bound", "[queues]") {
  compare_with_model<gmp::queue::mutex>(std::numeric_limits<std::size_t>::max(),
                                        owner_takes::oldest);
}

TEST_CASE("chase_lev gives its owner the newest, and thieves the oldest", "[queues]") {
  compare_with_model<gmp::queue::chase_lev>(256, owner_takes::newest);
}

TEST_CASE("global holds nothing", "[queues]") {
  compare_with_model<gmp::queue::global>(0, owner_takes::oldest);
}
