// The conformance check catches faulty pollers.
#include "unit/verdicts.hpp"

#include <array>
#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <system_error>
#include <thread>
#include <vector>

using namespace std::chrono_literals;
using gmp::os::nanos;
using gmp::poller::event;
using unit::check_caught;

namespace {

// Each fault is planted in a sound poller.
using sound = gmp::poller::native;

// A fault of omission shows only when this runs out. On a busy machine other rules may then be
// reported as well.
constexpr gmp::check_options impatient{.patience = 200ms};

struct refuses_sockets : sound {
  static std::errc add(int /*fd*/, std::uint64_t /*token*/) { return std::errc::not_supported; }
};

struct narrows_tokens : sound {
  std::errc add(int fd, std::uint64_t token) { return sound::add(fd, token & 0xffff'ffff); }
};

struct never_removes : sound {
  static void remove(int /*fd*/) {}
};

struct changes_errno : sound {
  static void want(int /*fd*/, unsigned /*readiness*/) { errno = 0; }
};

template <unsigned Readiness>
struct omits : sound {
  std::size_t wait(nanos deadline, std::span<event> out) {
    const std::size_t count = sound::wait(deadline, out);
    for (event& reported : out.first(count)) {
      reported.readiness &= ~Readiness;
    }
    return count;
  }
};

struct drops_what_does_not_fit : sound {
  std::size_t wait(nanos deadline, std::span<event> out) {
    const std::size_t count = sound::wait(deadline, out);
    std::array<event, gmp::poller::batch> dropped{};
    if (count == out.size()) {
      sound::wait(gmp::poller::at_once, dropped);
    }
    return count;
  }
};

struct deaf_to_interrupts : sound {
  static void interrupt() {}
};

struct look_swallows_interrupt : sound {
  std::size_t wait(nanos deadline, std::span<event> out) {
    return sound::wait(deadline == gmp::poller::at_once ? 1 : deadline, out);
  }
};

struct spins : sound {
  std::size_t wait(nanos /*deadline*/, std::span<event> out) {
    return sound::wait(gmp::poller::at_once, out);
  }
};

struct oversleeps : sound {
  std::size_t wait(nanos deadline, std::span<event> out) {
    const nanos extra = deadline == gmp::poller::at_once ? 0 : gmp::os::second / 2;
    return sound::wait(gmp::os::later_by(deadline, extra), out);
  }
};

struct lists_sockets : sound {
  std::errc add(int fd, std::uint64_t token) {
    sockets.push_back(fd);
    return sound::add(fd, token);
  }
  std::vector<int> sockets;
};

// It keeps its sockets where only the thread that waits can see them.
struct misses_newcomers : sound {
  std::errc add(int fd, std::uint64_t token) {
    return std::this_thread::get_id() == owner ? sound::add(fd, token) : std::errc();
  }
  std::thread::id owner = std::this_thread::get_id();
};

}  // namespace

TEST_CASE("pollers that report wrongly are caught", "[conformance]") {
  check_caught<refuses_sockets>("add", impatient);
  check_caught<narrows_tokens>("token");
  check_caught<never_removes>("remove");
  check_caught<changes_errno>("errno", impatient);
  check_caught<omits<gmp::poller::readable>>("readable", impatient);
  check_caught<omits<gmp::poller::writable>>("writable", impatient);
  check_caught<omits<gmp::poller::unusual>>("hang_up", impatient);
  check_caught<drops_what_does_not_fit>("batch", impatient);
  unit::check_allocation_caught<lists_sockets>();
}

TEST_CASE("pollers that wait wrongly are caught", "[conformance]") {
  check_caught<deaf_to_interrupts>("interrupt", impatient);
  check_caught<look_swallows_interrupt>("interrupt", impatient);
  check_caught<spins>("sleeps");
  check_caught<oversleeps>("deadline", impatient);
  check_caught<misses_newcomers>("want", impatient);
}
