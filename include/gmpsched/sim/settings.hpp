// What a simulation is run with.
#pragma once

#include <chrono>
#include <cstdint>

namespace gmpsched::sim {

// The mean virtual time that each step takes. The defaults come from `benchmarks/calibrate`.
struct costs {
  using duration = std::chrono::nanoseconds;

  duration call{12};             // entering the library
  duration spawn{40};            // making a goroutine
  duration context_switch{20};   // starting or resuming one
  duration steal{400};           // taking goroutines from another P
  duration contended_lock{200};  // holding a scheduler lock that another thread had last
  duration wake_up{25'000};      // from waking a sleeping thread until it runs
  duration wake_call{2'000};     // what that costs the waker
  duration oversleep{70'000};    // from a sleeping thread's deadline until it runs
  duration signal{2'000'000};    // CPU time from a request to preempt until the signal lands

  // For comparing with theory. Each step still takes a nanosecond, so that time moves.
  static constexpr costs none() noexcept { return {{}, {}, {}, {}, {}, {}, {}, {}, {}}; }
};

struct settings {
  // One seed gives one schedule.
  std::uint64_t seed = 0;
  sim::costs costs{};
  // Now and then a step takes thousands of times as long. It finds races, and spoils timings.
  bool chaos = false;
};

}  // namespace gmpsched::sim
