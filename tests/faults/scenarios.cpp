#include "faults/scenarios.hpp"

#include <gmpsched/gmpsched.hpp>
#include <gmpsched/net.hpp>

#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <vector>

namespace gmp = gmpsched;
using namespace std::chrono_literals;

namespace faults {
namespace {

constexpr std::size_t stack_size = 256U << 10U;

std::atomic<long> live_tokens = 0;

struct token {
  token() noexcept { ++live_tokens; }
  token(const token& /*other*/) noexcept : token() {}
  token& operator=(const token&) = delete;
  ~token() { --live_tokens; }
};

// The kernel answers EFAULT where the program would crash. The C library's write is avoided, since
// a sanitizer checks its buffer.
bool stack_has_guard() {
  std::array<int, 2> ends{};
  require(pipe(ends.data()) == 0, "a pipe can be made");
  constexpr std::size_t step = 4096;
  const char* const frame = static_cast<const char*>(__builtin_frame_address(0));
  bool faulted = false;
  // It stops short of the neighbouring stack, and of the gap that may lie before it.
  for (std::size_t depth = 0; depth < stack_size - (4 * step) && !faulted; depth += step) {
    faulted = syscall(SYS_write, ends[1], frame - depth, 1) < 0 && errno == EFAULT;
  }
  close(ends[0]);
  close(ends[1]);
  return faulted;
}

// A goroutine's function that is counted, and checks its guard.
template <class Body>
auto watched(Body body) {
  return [body, counted = token()] {
    require(stack_has_guard(), "a running goroutine has a guard");
    return body();
  };
}

// All are alive at once, so each needs a stack of its own.
void many_goroutines(const gmp::options& settings) {
  gmp::run(settings, [] {
    constexpr int count = 40;
    const gmp::chan<int> results;
    const gmp::chan<void> gate;
    std::atomic<int> ended = 0;
    gmp::with_scope([&](gmp::scope& s) {
      for (int i = 1; i <= count; ++i) {
        s.go(watched([&, i] {
          results.send(i);
          ended += gate.recv() ? 0 : 1;
        }));
      }
      int sum = 0;
      for (int i = 0; i < count; ++i) {
        sum += results.recv().value_or(0);
      }
      require(sum == count * (count + 1) / 2, "every value arrives once");
      gate.close();
    });
    require(ended == count, "every goroutine runs to its end");
  });
}

// What `go` has accepted must run, even if another `go` throws.
void goroutines_from_outside(const gmp::options& settings) {
  constexpr int count = 8;
  const gmp::chan<void> ran(count);
  gmp::scheduler<> scheduler(settings);
  int accepted = 0;
  for (int i = 0; i < count; ++i) {
    const std::array<char, 1000> too_large_to_keep_inline{};
    try {
      scheduler.go({.name = "a name that is too long for a small string"},
                   watched([ran, too_large_to_keep_inline] {
                     require(too_large_to_keep_inline.back() == 0, "a capture is kept");
                     ran.send();
                   }));
      ++accepted;
    } catch (const std::bad_alloc&) {
    }
  }
  // Inside `run`, which can report that no stack is to be had.
  scheduler.run([ran, accepted] {
    for (int i = 0; i < accepted; ++i) {
      require(ran.recv(), "every accepted goroutine runs");
    }
  });
}

void tasks_and_timers(const gmp::options& settings) {
  gmp::run(settings, [] {
    gmp::local<int> mine;
    auto task = gmp::async(watched([&] {
      *mine = 7;
      gmp::sleep_for(100us);
      return *mine;
    }));
    require(task.get() == 7, "a task gives its result");

    const gmp::ticker ticker(100us);
    std::vector<gmp::any_case> cases;
    cases.emplace_back(gmp::on_recv(gmp::after(1h), [](auto) {}));
    cases.emplace_back(gmp::on_recv(ticker.channel(), [](auto) {}));
    require(gmp::select(cases) == 1, "the earlier timer wins");

    try {
      gmp::with_timeout(100us, [] { gmp::sleep_for(1h); });
      require(false, "a timeout ends a sleep");
    } catch (const gmp::timed_out&) {
    }

    const gmp::signal_channel signals({SIGUSR1});
    kill(getpid(), SIGUSR1);
    require(signals.recv() == SIGUSR1, "a signal arrives");
  });
}

// Each of these asks for a thread, though none depends on getting it.
void spare_threads(const gmp::options& settings) {
  gmp::run(settings, [] {
    std::atomic<int> ended = 0;
    gmp::with_scope([&](gmp::scope& s) {
      for (int i = 0; i < 3; ++i) {
        s.go(watched([&] {
          gmp::blocking([] { usleep(2000); });
          ++ended;
        }));
        s.go(watched([&] {
          for (const auto end = gmp::clock::now() + 3ms; gmp::clock::now() < end;) {
          }
          ++ended;
        }));
      }
    });
    require(ended == 6, "every goroutine runs to its end");
  });
}

void locked_thread(const gmp::options& settings) {
  gmp::run(settings, [] {
    const gmp::thread_lock lock;
    gmp::sleep_for(100us);
  });
}

void sockets(const gmp::options& settings) {
  gmp::run(settings, [] {
    auto listener = gmp::net::listen("localhost:0");
    std::array<char, 1> reply{};
    gmp::with_scope([&](gmp::scope& s) {
      s.go(watched([&] { listener.accept().write(std::string_view("x")); }));
      // A server that fails hangs up first, so the reply is judged once the scope has not thrown.
      static_cast<void>(gmp::net::dial(listener.address()).read(reply));
    });
    require(reply[0] == 'x', "the reply arrives");
  });
}

void administration(const gmp::options& settings) {
  std::ostringstream out;
  out.exceptions(std::ios::badbit);
  gmp::scheduler<> scheduler(settings);
  scheduler.start_trace();
  scheduler.go(watched([] { gmp::sleep_for(1h); }));  // left for the destructor
  scheduler.set_procs(4);
  require(scheduler.procs() == 4, "the number of Ps changes");
  scheduler.run([] { gmp::yield(); });
  require(scheduler.stop_the_world(1h, [] { return true; }), "the world stops");
  scheduler.dump(out);
  scheduler.stop_trace(out);
}

void deadlock(const gmp::options& settings) {
  gmp::options detecting = settings;
  detecting.detect_deadlock = true;
  try {
    gmp::run(detecting, [counted = token()] { return gmp::chan<void>().recv(); });
    require(false, "a deadlock is reported");
  } catch (const gmp::deadlock&) {
  }
}

constexpr std::array all{
    scenario{.name = "many goroutines", .body = many_goroutines},
    scenario{.name = "goroutines from outside", .body = goroutines_from_outside},
    scenario{.name = "tasks and timers", .body = tasks_and_timers},
    scenario{.name = "spare threads", .body = spare_threads},
    scenario{.name = "a locked thread", .body = locked_thread},
    scenario{.name = "sockets", .body = sockets, .outwaits_shortage = true},
    scenario{.name = "administration", .body = administration, .outwaits_shortage = true},
    scenario{.name = "a deadlock", .body = deadlock},
};

}  // namespace

void scenario::play(std::chrono::nanoseconds shutdown_grace) const {
  body({.procs = 2, .stack_size = stack_size, .time_slice = 1ms, .shutdown_grace = shutdown_grace});
}

std::span<const scenario> scenarios() { return all; }

long goroutines_left() { return live_tokens; }

void require(bool holds, const char* claim) {
  if (!holds) {
    std::fprintf(stderr, "It is not true that %s.\n", claim);
    std::_Exit(EXIT_FAILURE);
  }
}

}  // namespace faults
