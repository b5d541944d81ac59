// The workloads of ../workloads.cpp that Boost.Fiber can express, with work stealing and pooled
// stacks. The stacks have no guards. A fiber gets its stack when it is made, so the workloads that
// make a million enter each at once (`launch::dispatch`).
#include <boost/fiber/all.hpp>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "driver.hpp"

namespace {

namespace fibers = boost::fibers;
using peers::check;
using peers::scaled;

// Boost's own pool is for one thread, and a stolen fiber ends on another.
struct pooled_stack {
  static constexpr std::size_t size = std::size_t{16} * 1024;

  [[gnu::noinline]] static std::vector<void*>& pool() {
    thread_local std::vector<void*> unused;
    asm volatile("");  // a fiber may have changed thread since the last call
    return unused;
  }

  static boost::context::stack_context allocate() {
    boost::context::stack_context stack;
    stack.size = size;
    if (pool().empty()) {
      stack.sp = static_cast<char*>(::operator new(size)) + size;
    } else {
      stack.sp = pool().back();
      pool().pop_back();
    }
    return stack;
  }

  static void deallocate(boost::context::stack_context& stack) { pool().push_back(stack.sp); }
};

template <class Function>
fibers::fiber start(Function function, fibers::launch when = fibers::launch::post) {
  return {when, std::allocator_arg, pooled_stack(), std::move(function)};
}

template <class Body>
void fan(long n, Body body) {
  std::vector<fibers::fiber> started;
  started.reserve(static_cast<std::size_t>(n));
  for (long i = 0; i < n; ++i) {
    started.push_back(start([&, i] { body(i); }));
  }
  for (fibers::fiber& each : started) {
    each.join();
  }
}

long spawn() {
  const long n = scaled(2'000'000);
  std::atomic<long> left = n;
  for (long i = 0; i < n; ++i) {
    start([&] { --left; }, fibers::launch::dispatch).detach();
  }
  while (left > 0) {
    boost::this_fiber::yield();
  }
  return n;
}

long yield() {
  const long n = scaled(40'000);
  fan(100, [n](long) {
    for (long i = 0; i < n; ++i) {
      boost::this_fiber::yield();
    }
  });
  return 100 * n;
}

// Passes a value through `size` fibers, `laps` times.
long relay(std::size_t size, long laps) {
  std::vector<fibers::unbuffered_channel<long>> links(size + 1);
  std::vector<fibers::fiber> relays;
  relays.reserve(size);
  for (std::size_t i = 0; i < size; ++i) {
    relays.push_back(start([&in = links[i], &out = links[i + 1]] {
      for (const long value : in) {
        out.push(value + 1);
      }
      out.close();
    }));
  }
  long value = 0;
  for (long lap = 0; lap < laps; ++lap) {
    links.front().push(value);
    value = links.back().value_pop();
  }
  links.front().close();
  for (fibers::fiber& each : relays) {
    each.join();
  }
  check(value == static_cast<long>(size) * laps);
  return value;
}

long pingpong() { return relay(1, scaled(2'000'000)); }

long ring() { return relay(1000, scaled(3000)); }

long mpmc() {
  const long n = scaled(2'000'000);
  fibers::buffered_channel<long> values(128);
  fibers::fiber producers = start([&] {
    fan(4, [&](long) {
      for (long i = 0; i < n; ++i) {
        values.push(1);
      }
    });
    values.close();
  });
  std::atomic<long> total = 0;
  fan(4, [&](long) {
    long sum = 0;
    for (const long value : values) {
      sum += value;
    }
    total += sum;
  });
  producers.join();
  check(total == 4 * n);
  return total;
}

long mutex() {
  const long n = scaled(300'000);
  fibers::mutex lock;
  long count = 0;
  fan(64, [&](long) {
    for (long i = 0; i < n; ++i) {
      const std::lock_guard held(lock);
      ++count;
    }
  });
  check(count == 64 * n);
  return count;
}

void skynet_node(fibers::buffered_channel<long>& out, long first, long size) {
  if (size == 1) {
    out.push(first);
    return;
  }
  fibers::buffered_channel<long> in(16);
  std::vector<fibers::fiber> children;
  children.reserve(10);
  for (long i = 0; i < 10; ++i) {
    const auto child = [&, i] { skynet_node(in, first + (i * size / 10), size / 10); };
    children.push_back(start(child, fibers::launch::dispatch));
  }
  long sum = 0;
  for (fibers::fiber& child : children) {
    sum += in.value_pop();
    child.join();
  }
  out.push(sum);
}

long skynet() {
  fibers::buffered_channel<long> out(2);
  start([&] { skynet_node(out, 0, 1'000'000); }).join();
  check(out.value_pop() == 499'999'500'000);
  return 1'111'111;
}

long fib_of(long n) {
  if (n < 2) {
    return n;
  }
  long first = 0;
  fibers::fiber child = start([&] { first = fib_of(n - 1); }, fibers::launch::dispatch);
  const long second = fib_of(n - 2);
  child.join();
  return first + second;
}

long fib() {
  start([] { check(fib_of(30) == 832'040); }).join();
  return 1'346'268;
}

// Work stealing needs a victim, so one thread keeps the default algorithm.
void start_threads(unsigned count) {
  if (count == 1) {
    return;
  }
  for (unsigned i = 1; i < count; ++i) {
    std::thread([count] {
      fibers::use_scheduling_algorithm<fibers::algo::work_stealing>(count);
      fibers::promise<void> never;
      never.get_future().wait();
    }).detach();
  }
  fibers::use_scheduling_algorithm<fibers::algo::work_stealing>(count);
}

}  // namespace

int main(int argc, char** argv) {
  start_threads(peers::threads());
  const int status = peers::run(argc, argv,
                                {{"spawn", spawn},
                                 {"yield", yield},
                                 {"pingpong", pingpong},
                                 {"ring", ring},
                                 {"mpmc", mpmc},
                                 {"mutex", mutex},
                                 {"skynet", skynet},
                                 {"fib", fib}});
  std::fflush(stdout);
  std::_Exit(status);  // the other threads are still stealing
}
