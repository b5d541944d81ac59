// The stress test's activities on a simulated scheduler, while others interfere with it. It reports
// through EXPECT.
#pragma once

#include <gmpsched/sim.hpp>

#include "stress/stress.hpp"

#include <sstream>

namespace test {

template <class Scheduler>
void interfere(Scheduler& scheduler, random_source& random) {
  switch (random.below(5)) {
    case 0:
      scheduler.set_procs(1 + (random.next() % 6));
      break;
    case 1: {
      bool called = false;
      const bool timed_out = throws<gmp::timed_out>(
          [&] { scheduler.stop_the_world(random.micros_below(5000), [&] { called = true; }); });
      EXPECT(called != timed_out);
      break;
    }
    case 2: {
      std::ostringstream text;
      scheduler.dump(text);
      EXPECT(contains(text.str(), "\"main\""));
      break;
    }
    default:
      gmp::sim::work(random.micros_below(12'000));  // long enough to be preempted
  }
}

// What it does follows from the time at which it starts, and so from the simulation's seed.
template <class Scheduler>
void mix(Scheduler& scheduler) {
  constexpr int drivers = 4;
  constexpr int rounds = 3;
  random_source seeds(static_cast<std::uint64_t>(gmp::clock::now().time_since_epoch().count()));
  fan_out(drivers, [&](int /*driver*/) {
    random_source random(seeds.next());
    const std::span<const activity> choices = simulable_activities();
    for (int round = 0; round < rounds; ++round) {
      if (random.below(3) == 0) {
        interfere(scheduler, random);
      } else {
        choices[random.next() % choices.size()](random);
      }
    }
  });
}

}  // namespace test
