// The fork-join workloads of ../workloads.cpp on oneTBB. Its tasks have no stacks and cannot block,
// so this is a bound for a scheduler whose goroutines can.
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_group.h>

#include <array>
#include <numeric>

#include "driver.hpp"

namespace {

long spawn() {
  const long n = peers::scaled(2'000'000);
  tbb::task_group tasks;
  for (long i = 0; i < n; ++i) {
    tasks.run([] {});
  }
  tasks.wait();
  return n;
}

long skynet_node(long first, long size) {
  if (size == 1) {
    return first;
  }
  std::array<long, 10> sums{};
  tbb::task_group children;
  long start = first;
  for (long& sum : sums) {
    children.run([&sum, start, size] { sum = skynet_node(start, size / 10); });
    start += size / 10;
  }
  children.wait();
  return std::accumulate(sums.begin(), sums.end(), 0L);
}

long skynet() {
  peers::check(skynet_node(0, 1'000'000) == 499'999'500'000);
  return 1'111'111;
}

long fib_of(long n) {
  if (n < 2) {
    return n;
  }
  long first = 0;
  tbb::task_group child;
  child.run([&] { first = fib_of(n - 1); });
  const long second = fib_of(n - 2);
  child.wait();
  return first + second;
}

long fib() {
  peers::check(fib_of(30) == 832'040);
  return 1'346'268;
}

}  // namespace

int main(int argc, char** argv) {
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, peers::threads());
  return peers::run(argc, argv, {{"spawn", spawn}, {"skynet", skynet}, {"fib", fib}});
}
