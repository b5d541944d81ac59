// Each workload does the same work as its namesake in go/workloads.go. Change them together.
#include "workloads.hpp"

#include <gmpsched/gmpsched.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <ctime>
#include <fstream>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "measure.hpp"

namespace benchmarks {
namespace {

using namespace std::chrono_literals;

// Resident memory plus page tables, in bytes.
long footprint() {
  long total = 0;
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("VmRSS:") || line.starts_with("VmPTE:")) {
      total += std::stol(line.substr(line.find(':') + 1)) * 1024;
    }
  }
  return total;
}

long spawn(double scale) {
  const long n = scaled(2'000'000, scale);
  fan(n, [](long) {});
  return n;
}

long yield(double scale) {
  const long n = scaled(40'000, scale);
  fan(100, [n](long) {
    for (long i = 0; i < n; ++i) {
      gmp::yield();
    }
  });
  return 100 * n;
}

long pingpong(double scale) {
  const long n = scaled(2'000'000, scale);
  const gmp::chan<long> ping;
  const gmp::chan<long> pong;
  gmp::go([ping, pong] {
    for (const long value : ping) {
      pong.send(value + 1);
    }
  });
  long value = 0;
  for (long i = 0; i < n; ++i) {
    ping.send(value);
    value = *pong.recv();
  }
  ping.close();
  check(value == n);
  return n;
}

long ring(double scale) {
  const long size = 1000;
  const long laps = scaled(3000, scale);
  const gmp::chan<long> first;
  gmp::chan<long> last = first;
  for (long i = 0; i < size; ++i) {
    const gmp::chan<long> out;
    gmp::go([in = last, out] {
      for (const long value : in) {
        out.send(value + 1);
      }
      out.close();
    });
    last = out;
  }
  long value = 0;
  for (long i = 0; i < laps; ++i) {
    first.send(value);
    value = *last.recv();
  }
  first.close();
  check(value == size * laps);
  return value;
}

long mpmc(double scale) {
  const long n = scaled(2'000'000, scale);
  const gmp::chan<long> channel(128);
  gmp::go([channel, n] {
    fan(4, [&](long) {
      for (long i = 0; i < n; ++i) {
        channel.send(1);
      }
    });
    channel.close();
  });
  std::atomic<long> total = 0;
  fan(4, [&](long) {
    long sum = 0;
    for (const long value : channel) {
      sum += value;
    }
    total += sum;
  });
  check(total == 4 * n);
  return 4 * n;
}

long selects(double scale) {
  const long n = scaled(700'000, scale);
  const std::array channels{gmp::chan<long>(16), gmp::chan<long>(16), gmp::chan<long>(16),
                            gmp::chan<long>(16)};
  for (const auto& channel : channels) {
    gmp::go([channel, n] {
      for (long i = 0; i < n; ++i) {
        channel.send(1);
      }
    });
  }
  long sum = 0;
  const auto add = [&](std::optional<long> value) { sum += *value; };
  for (long i = 0; i < 4 * n; ++i) {
    gmp::select(gmp::on_recv(channels[0], add), gmp::on_recv(channels[1], add),
                gmp::on_recv(channels[2], add), gmp::on_recv(channels[3], add));
  }
  check(sum == 4 * n);
  return sum;
}

long mutex(double scale) {
  const long n = scaled(300'000, scale);
  gmp::mutex count_mutex;
  long count = 0;
  fan(64, [&](long) {
    for (long i = 0; i < n; ++i) {
      const std::lock_guard lock(count_mutex);
      ++count;
    }
  });
  check(count == 64 * n);
  return count;
}

void skynet_node(const gmp::chan<long>& out, long first, long size) {
  if (size == 1) {
    out.send(first);
    return;
  }
  gmp::chan<long> in(10);
  for (long i = 0; i < 10; ++i) {
    gmp::go([=] { skynet_node(in, first + i * size / 10, size / 10); });
  }
  long sum = 0;
  for (long i = 0; i < 10; ++i) {
    sum += *in.recv();
  }
  out.send(sum);
}

long skynet(double /*scale*/) {
  const gmp::chan<long> out(1);
  gmp::go([out] { skynet_node(out, 0, 1'000'000); });
  check(*out.recv() == 499'999'500'000);
  return 1'111'111;  // goroutines
}

long fib_of(long n) {
  if (n < 2) {
    return n;
  }
  long larger = 0;
  gmp::wait_group group;
  group.add(1);
  gmp::go([&] {
    larger = fib_of(n - 1);
    group.done();
  });
  const long smaller = fib_of(n - 2);
  group.wait();
  return larger + smaller;
}

long fib(double /*scale*/) {
  check(fib_of(30) == 832'040);
  return 1'346'268;  // goroutines
}

// CPU time for each sleep, with 10,000 sleepers.
double timers(double scale) {
  const long sleepers = 10'000;
  const long n = scaled(50, scale);
  const std::clock_t start = std::clock();
  fan(sleepers, [n](long i) {
    for (long k = 0; k < n; ++k) {
      // The primes scatter the sleeps between 5 and 15 ms.
      gmp::sleep_for(std::chrono::microseconds(5000 + (i * 7919 + k * 104'729) % 10'000));
    }
  });
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  return 1e9 * seconds / static_cast<double>(sleepers * n);
}

// The 99th percentile of a 1 ms sleeper's lateness, beside eight loops that never yield.
double latency(double /*scale*/) {
  std::atomic<bool> stop = false;
  gmp::wait_group loops;
  for (int i = 0; i < 8; ++i) {
    loops.go([&stop] {
      while (!stop.load()) {
      }
    });
  }
  std::vector<double> microseconds_late;
  for (const auto end = steady::now() + 3s; steady::now() < end;) {
    const auto start = steady::now();
    gmp::sleep_for(1ms);
    microseconds_late.push_back(nanoseconds(steady::now() - start - 1ms) / 1e3);
  }
  stop = true;
  loops.wait();
  std::ranges::sort(microseconds_late);
  return microseconds_late[microseconds_late.size() * 99 / 100];
}

// Starts n goroutines that all block, then releases them. Returns the bytes that each held.
double park_and_release(long n) {
  const long before = footprint();
  gmp::wait_group started;
  gmp::wait_group finished;
  const gmp::chan<long> gate;
  started.add(n);
  finished.add(n);
  for (long i = 0; i < n; ++i) {
    gmp::go([&] {
      started.done();
      (void)gate.recv();
      finished.done();
    });
  }
  started.wait();
  const long bytes = footprint() - before;
  gate.close();
  finished.wait();
  return static_cast<double>(bytes) / static_cast<double>(n);
}

long park(double scale) {
  const long n = scaled(1'000'000, scale);
  park_and_release(n);
  return n;
}

double memory(double scale) { return park_and_release(scaled(1'000'000, scale)); }

// The bytes that a goroutine holds between `go` and its first turn.
double unstarted(double scale) {
  const long n = scaled(1'000'000, scale);
  const long before = footprint();
  std::atomic<bool> any_started = false;
  gmp::wait_group finished;
  finished.add(n);
  for (long i = 0; i < n; ++i) {
    gmp::go([&] {
      any_started = true;
      finished.done();
    });
  }
  const long bytes = footprint() - before;
  check(!any_started);
  finished.wait();
  return static_cast<double>(bytes) / static_cast<double>(n);
}

constexpr std::array table{
    workload{"spawn", "ns/op", time_per_operation<spawn>},
    workload{"yield", "ns/op", time_per_operation<yield>},
    workload{"pingpong", "ns/op", time_per_operation<pingpong>},
    workload{"ring", "ns/op", time_per_operation<ring>},
    workload{"skynet", "ns/op", time_per_operation<skynet>},
    workload{"fib", "ns/op", time_per_operation<fib>},
    workload{"mpmc", "ns/op", time_per_operation<mpmc>},
    workload{"select", "ns/op", time_per_operation<selects>},
    workload{"mutex", "ns/op", time_per_operation<mutex>},
    workload{"timers", "cpu-ns/op", timers},
    workload{"latency", "us", latency, needs::preemption},
    workload{"park", "ns/op", time_per_operation<park>},
    workload{"memory", "bytes/goroutine", memory, needs::fresh_process},
    workload{"unstarted", "bytes/goroutine", unstarted, needs::one_undisturbed_p},
};

}  // namespace

std::span<const workload> workloads() { return table; }

}  // namespace benchmarks
