#include "stress/stress.hpp"

#include <algorithm>
#include <array>

namespace test {
namespace {

constexpr int drivers = 8;

gmp::options random_options(std::size_t procs, random_source& random) {
  const std::array<std::chrono::nanoseconds, 3> slices{200us, 2ms, 10ms};
  gmp::options options{.procs = procs, .time_slice = slices.at(random.next() % slices.size())};
  if (random.below(2) == 0) {
    options.spin = random.micros_below(3) * 25;
  }
  // Tight, but with a thread for every P that set_procs may add and for every thread_lock.
  if (random.below(3) == 0) {
    options.max_threads = (2 * procs) + drivers + 4;
  }
  return options;
}

// What a program does to its scheduler, from a goroutine or from outside.
void interfere(any_scheduler& scheduler, std::size_t procs, random_source& random) {
  switch (random.below(8)) {
    case 0:
      scheduler.set_procs(random.below(2) == 0 ? procs : 1 + (random.next() % (2 * procs)));
      break;
    case 1: {
      // The hogs have no safepoints, so either outcome is right.
      bool called = false;
      const bool timed_out = throws<gmp::timed_out>(
          [&] { scheduler.stop_the_world(random.micros_below(30'000), [&] { called = true; }); });
      EXPECT(called != timed_out);
      break;
    }
    default: {
      const gmp::chan<int> reply;
      scheduler.go([reply] { reply.send(1); });
      EXPECT_EQ(reply.recv(), 1);
    }
  }
}

void drive(any_scheduler& scheduler, std::size_t procs, steady::time_point end,
           random_source random) {
  gmp::local<std::uint64_t> mark;
  do {
    const std::uint64_t value = *mark = random.next();
    if (random.below(20) == 0) {
      interfere(scheduler, procs, random);
    } else {
      activities()[random.next() % activities().size()](random);
    }
    EXPECT_EQ(*mark, value);
  } while (steady::now() < end);
}

// Dumps and traces, over and over, by the calling goroutine and a plain thread at once.
void observe(any_scheduler& scheduler, steady::time_point end, random_source random) {
  const auto dump = [&] { EXPECT(contains(scheduler.dump(), "\"main\" [")); };
  const plain_thread tracer([&, own = random_source(random.next())]() mutable {
    do {
      scheduler.start_trace(std::size_t{16} << own.below(8));
      std::this_thread::sleep_for(own.micros_below(10'000));
      dump();
      EXPECT(scheduler.stop_trace().ends_with("}}\n"));
    } while (steady::now() < end);
  });
  do {
    const gmp::trace_region region("observing");
    dump();
    gmp::sleep_for(random.micros_below(20'000));
  } while (steady::now() < end);
}

void stress_one_scheduler(const stress_plan& plan, steady::time_point end, random_source& random) {
  constexpr int leftovers = 20;
  std::atomic<int> unwound = 0;
  {
    const auto scheduler = make_scheduler(random_options(plan.procs, random));
    {
      const plain_thread outsider([&, own = random_source(random.next())]() mutable {
        while (steady::now() < end) {
          interfere(*scheduler, plan.procs, own);
          std::this_thread::sleep_for(own.micros_below(10'000));
        }
      });
      scheduler->run([&, seed = random.next()] {
        // Only some are observed: a freeze wakes every P, which could hide a lost wake-up.
        const int observers = static_cast<int>(seed % 2);
        fan_out(drivers + observers, [&](int i) {
          const random_source own(seed + static_cast<unsigned>(i));
          if (i < drivers) {
            drive(*scheduler, plan.procs, end, own);
          } else {
            observe(*scheduler, end, own);
          }
        });
      });
    }
    EXPECT(eventually([&] { return scheduler->stats().goroutines == 0; }));
    plan.progress(scheduler->stats());

    for (int i = 0; i < leftovers; ++i) {
      scheduler->go([&unwound, pause = random.micros_below(200)] {
        const on_exit count([&] { ++unwound; });
        for (;;) {
          gmp::sleep_for(pause);
        }
      });
    }
  }
  EXPECT_EQ(unwound.load(), leftovers);
}

}  // namespace

void stress(const stress_plan& plan) {
  random_source random(plan.seed + plan.procs);
  const auto end = steady::now() + plan.length;
  do {
    // Some live long enough for idle threads to retire and stacks to go back.
    const auto lifetime =
        std::chrono::milliseconds(random.below(random.below(4) == 0 ? 4000 : 400));
    stress_one_scheduler(plan, std::min(end, steady::now() + lifetime), random);
  } while (steady::now() < end);
}

}  // namespace test
