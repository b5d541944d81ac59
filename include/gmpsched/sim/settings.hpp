// What a simulation is run with.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <string_view>

namespace gmpsched::sim {

// The mean virtual time that each step takes. The defaults come from `benchmarks/run calibrate`.
struct costs {
  using duration = std::chrono::nanoseconds;

  duration call{5};              // entering the library
  duration spawn{0};             // making a goroutine
  duration context_switch{36};   // starting or resuming one
  duration steal{461};           // taking goroutines from another P
  duration contended_lock{201};  // holding a scheduler lock that another thread had last
  duration wake_up{17'292};      // from waking a sleeping thread until it runs
  duration wake_call{4'378};     // what that costs the waker
  duration oversleep{64'487};    // from a sleeping thread's deadline until it runs
  duration signal{2'061'871};    // CPU time from a request to preempt until the signal lands

  struct field {
    std::string_view name;
    duration costs::* member;
  };

  static constexpr auto fields() noexcept {
    return std::to_array<field>({
        {"call", &costs::call},
        {"spawn", &costs::spawn},
        {"context_switch", &costs::context_switch},
        {"steal", &costs::steal},
        {"contended_lock", &costs::contended_lock},
        {"wake_up", &costs::wake_up},
        {"wake_call", &costs::wake_call},
        {"oversleep", &costs::oversleep},
        {"signal", &costs::signal},
    });
  }

  // For comparing with theory. Each step still takes a nanosecond, so that time moves.
  static constexpr costs none() noexcept {
    costs free;
    for (const field& each : fields()) {
      free.*each.member = {};
    }
    return free;
  }
};

struct settings {
  // One seed gives one schedule.
  std::uint64_t seed = 0;
  sim::costs costs{};
  // One step in eight takes up to half a millisecond longer. It finds races, and spoils timings.
  bool chaos = false;
};

}  // namespace gmpsched::sim
