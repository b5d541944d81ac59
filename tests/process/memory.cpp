// Stacks in bulk, and running out of room for them.
#include "support/child.hpp"
#include "support/harness.hpp"
#include "support/refuse.hpp"
#include "support/usage.hpp"

#include <sys/resource.h>
#include <array>
#include <new>

namespace test {
namespace {

// Has this many goroutines parked at once, each after a call of `before`, and then ends them.
void park_all(int count, const action& before, const action& meanwhile) {
  gmp::wait_group parked;
  gmp::wait_group ended;
  const gmp::chan<void> gate;
  std::atomic<int> resumed = 0;
  parked.add(count);
  for (int i = 0; i < count; ++i) {
    ended.go([&] {
      before();
      parked.done();
      if (!gate.recv()) {
        ++resumed;
      }
    });
  }
  parked.wait();
  meanwhile();
  gate.close();
  ended.wait();
  EXPECT_EQ(resumed.load(), count);
}

TEST_CASE("200000 goroutines park with only mprotect for guards", "[process][native]") {
  check_in_child([] {
    refuse_guard_advice();
    make_scheduler({.procs = 2})->run([] { park_all(scaled(200'000), [] {}, [] {}); });
  });
}

// A sanitizer keeps shadow memory for good, and needs terabytes of address space.
#ifndef TEST_SANITIZED

[[gnu::noinline]] void touch_64_kib() {
  std::array<volatile char, 64U << 10U> frame;
  keep_in_memory(frame.data());
  for (std::size_t i = 0; i < frame.size(); i += 1024) {
    frame.at(i) = 1;
  }
}

TEST_CASE("the memory of ended goroutines' stacks goes back, and stays back", "[process]") {
  check_in_child([] {
    make_scheduler({.procs = 2})->run([] {
      constexpr int wave = 10'000;
      constexpr long wave_kib = wave * 64L;
      const long before = process_status("VmRSS:");
      const auto growth = [&] { return process_status("VmRSS:") - before; };
      // In waves, because 100,000 at once would need 6 GiB.
      for (int round = 0; round < 10; ++round) {
        park_all(wave, touch_64_kib, [&] {
          EXPECT_LE(wave_kib * 9 / 10, growth());
          EXPECT_LE(growth(), 3 * wave_kib);
        });
      }
      EXPECT(eventually([&] { return growth() < wave_kib / 10; }));
      for (int round = 0; round < 100; ++round) {
        park_all(100, [] { gmp::sleep_for(1ms); }, [] {});
      }
      EXPECT_LE(growth(), wave_kib / 10);
    });
  });
}

void limit_address_space(rlim_t spare_bytes) {
  const rlim_t bytes = (static_cast<rlim_t>(process_status("VmSize:")) << 10U) + spare_bytes;
  const rlimit limit{.rlim_cur = bytes, .rlim_max = bytes};
  EXPECT_EQ(setrlimit(RLIMIT_AS, &limit), 0);
}

TEST_CASE("when no stack can be had and nothing can run, run throws bad_alloc",
          "[process][native]") {
  const child_result child = run_in_child([] {
    const auto scheduler = make_scheduler({.procs = 2, .stack_size = 4U << 20U});
    limit_address_space(1U << 30U);
    EXPECT(throws<std::bad_alloc>([&] {
      scheduler->run([] {
        const gmp::chan<void> started(2000);
        for (int i = 0; i < 2000; ++i) {
          gmp::go([started] {
            started.send();
            static_cast<void>(gmp::chan<void>().recv());
          });
        }
        for (int i = 0; i < 2000; ++i) {
          static_cast<void>(started.recv());
        }
      });
    }));
  });
  check_passed(child);
  CHECK(contains(child.output, "stack"));
}

TEST_CASE("a goroutine that can get no stack waits for another to end", "[process][native]") {
  check_in_child([] {
    const auto scheduler = make_scheduler({.procs = 2, .stack_size = 4U << 20U});
    limit_address_space(1U << 30U);
    std::atomic<int> finished = 0;
    scheduler->run([&] {
      fan_out(1000, [&](int) {
        gmp::sleep_for(50ms);
        ++finished;
      });
    });
    EXPECT_EQ(finished.load(), 1000);
  });
}

#endif

}  // namespace
}  // namespace test
