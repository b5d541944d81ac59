// What could depend on how a program is linked, on its allocator, or on a tool that runs it.
#include "workout.hpp"

#include <gmpsched/gmpsched.hpp>
#include <gmpsched/net.hpp>

#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <mutex>
#include <sstream>
#include <stdexcept>
#include <string>
#include <thread>

namespace {

namespace gmp = gmpsched;
using namespace std::chrono_literals;

constexpr int workers = 100;

bool goroutines_keep_their_state() {
  static gmp::local<std::string> name;
  const gmp::chan<std::string> names(2);
  gmp::mutex lock;
  int intact = 0;
  gmp::with_scope([&](gmp::scope& scope) {
    for (int i = 1; i <= workers; ++i) {
      scope.go([&, i] {
        *name = "a name too long to be stored in place, " + std::to_string(i);
        try {
          throw std::runtime_error(*name);
        } catch (const std::runtime_error& error) {
          names.send(*name);
          errno = i;
          gmp::sleep_for(100us);
          const std::lock_guard held(lock);
          intact += errno == i && *name == error.what() ? 1 : 0;
        }
      });
    }
    for (int received = 0; received < workers;) {
      gmp::select(gmp::on_recv(names, [&](const auto&) { ++received; }),
                  gmp::on_timeout(1ms, [] {}));
    }
  });
  return intact == workers;
}

bool timeouts_unwind() {
  try {
    gmp::with_timeout(1ms, [] { gmp::sleep_for(1h); });
  } catch (const gmp::timed_out&) {
    return true;
  }
  return false;
}

// Only preemption ends these loops, and it often lands in the allocator.
bool allocating_loops_take_turns(const gmp::scheduler<>& scheduler) {
  constexpr int loops = 6;
  std::atomic<int> latest = -1;
  std::atomic<int> satisfied = 0;
  gmp::with_scope([&](gmp::scope& scope) {
    for (int me = 0; me < loops; ++me) {
      scope.go([&, me] {
        for (std::size_t turns = 0, size = 1; satisfied < loops; size = size * 7 % 100'003) {
          const std::string text(size, 'x');
          asm volatile("" : : "r"(text.data()) : "memory");  // keeps the allocation
          if (latest.exchange(me) != me && ++turns == 20) {
            ++satisfied;
          }
        }
      });
    }
  });
  return scheduler.stats().preemptions > 0;
}

bool blocking_calls_overlap() {
  std::atomic<int> inside = 0;
  gmp::with_scope([&](gmp::scope& scope) {
    for (int i = 0; i < 4; ++i) {
      scope.go([&] {
        gmp::blocking([&] {
          for (++inside; inside < 4;) {
            std::this_thread::sleep_for(1ms);
          }
        });
      });
    }
  });
  return inside == 4;
}

bool sockets_carry_data() {
  gmp::net::listener listener = gmp::net::listen("127.0.0.1:0");
  auto client =
      gmp::async([&] { return gmp::net::dial(listener.address()).write(std::string("x")); });
  std::array<char, 1> byte{};
  return listener.accept().read(byte) == 1 && byte[0] == 'x' && client.get() == 1;
}

// The sleeper is left for the shutdown to cancel.
bool dumps_show_a_sleeper(gmp::scheduler<>& scheduler) {
  gmp::go({.name = "sleeper"}, [] { gmp::sleep_for(1h); });
  gmp::sleep_for(10ms);
  std::ostringstream dump;
  scheduler.dump(dump);
  return dump.str().find("sleeper") != std::string::npos;
}

}  // namespace

bool workout() {
  bool passed = true;
  const auto check = [&](const char* part, bool held) {
    if (!held) {
      std::fprintf(stderr, "failed: %s\n", part);
      passed = false;
    }
  };
  for (const std::size_t procs : {1U, 3U}) {
    gmp::scheduler<> scheduler({.procs = procs, .time_slice = 1ms});
    scheduler.run([&] {
      check("state", goroutines_keep_their_state());
      check("timeouts", timeouts_unwind());
      check("preemption", allocating_loops_take_turns(scheduler));
      check("state on reused stacks", goroutines_keep_their_state());
      check("blocking", blocking_calls_overlap());
      check("sockets", sockets_carry_data());
      check("dumps", dumps_show_a_sleeper(scheduler));
    });
  }
  return passed;
}
