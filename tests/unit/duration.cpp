// From any duration or time point to the scheduler's nanoseconds.
#include <gmpsched/core/duration.hpp>
#include <gmpsched/time/clock.hpp>

#include "support/catch.hpp"

#include <chrono>
#include <cstdint>
#include <limits>
#include <ratio>

using namespace std::chrono_literals;
namespace chrono = std::chrono;
using gmpsched::core::to_nanos;
using gmpsched::detail::deadline_at;
using gmpsched::os::never;

using real_seconds = chrono::duration<double>;

TEST_CASE("whole durations convert exactly", "[duration]") {
  CHECK(to_nanos(1ns) == 1);
  CHECK(to_nanos(3ms) == 3'000'000);
  CHECK(to_nanos(24h) == 86'400'000'000'000);
  CHECK(to_nanos(chrono::duration<std::uint8_t>(255)) == 255'000'000'000);
  CHECK(to_nanos(chrono::nanoseconds(never - 1)) == never - 1);
}

TEST_CASE("a part of a nanosecond rounds up, so that no sleep is short", "[duration]") {
  CHECK(to_nanos(chrono::duration<long, std::pico>(1)) == 1);
  CHECK(to_nanos(chrono::duration<long, std::pico>(2000)) == 2);
  CHECK(to_nanos(chrono::duration<long, std::pico>(2001)) == 3);
  CHECK(to_nanos(chrono::duration<int, std::ratio<1, 3>>(1)) == 333'333'334);
  CHECK(to_nanos(real_seconds(0.5)) == 500'000'000);
  CHECK(to_nanos(real_seconds(1e-30)) == 1);
}

TEST_CASE("a duration that is not positive is 0", "[duration]") {
  CHECK(to_nanos(0s) == 0);
  CHECK(to_nanos(-1ns) == 0);
  CHECK(to_nanos(chrono::hours::min()) == 0);
  CHECK(to_nanos(real_seconds(-std::numeric_limits<double>::infinity())) == 0);
  CHECK(to_nanos(real_seconds(std::numeric_limits<double>::quiet_NaN())) == 0);
}

TEST_CASE("a duration that is too long is for ever", "[duration]") {
  CHECK(to_nanos(9'223'372'036s) == 9'223'372'036'000'000'000);
  CHECK(to_nanos(9'223'372'037s) == never);
  CHECK(to_nanos(chrono::hours::max()) == never);
  CHECK(to_nanos(chrono::duration<std::uint64_t, std::nano>::max()) == never);
  CHECK(to_nanos(real_seconds::max()) == never);
  CHECK(to_nanos(real_seconds(std::numeric_limits<double>::infinity())) == never);
}

TEST_CASE("deadlines do not overflow", "[duration]") {
  using coarse_time = chrono::time_point<chrono::system_clock, chrono::hours>;
  CHECK(gmpsched::detail::deadline_after(chrono::nanoseconds(never - 1)) == never);
  CHECK(deadline_at(gmpsched::clock::time_point(5ms)) == 5'000'000);
  CHECK(deadline_at(gmpsched::clock::time_point::min()) == 0);
  CHECK(deadline_at(coarse_time::max()) == never);

  const gmpsched::os::nanos long_ago = deadline_at(coarse_time::min());
  CHECK(long_ago <= gmpsched::os::now());
}
