// A million goroutines, then the same program under other policies.
#include <gmpsched/gmpsched.hpp>

#include <chrono>
#include <cstdlib>
#include <iomanip>
#include <iostream>
#include <string_view>

namespace gmp = gmpsched;

namespace {

constexpr long leaves = 1'000'000;
constexpr long expected_sum = leaves * (leaves - 1) / 2;
constexpr int branches = 10;

// Sums `count` numbers from `first` with a tree of goroutines that has one leaf for each number.
// It names no policy, so this one compiled function runs on every scheduler below.
long sum_tree(long first, long count) {
  if (count == 1) {
    return first;
  }
  const long share = count / branches;
  const gmp::chan<long> parts(branches);
  for (long start = first; start < first + count; start += share) {
    gmp::go([parts, start, share] { parts.send(sum_tree(start, share)); });
  }
  long sum = 0;
  for (int i = 0; i < branches; ++i) {
    sum += parts.recv().value_or(0);
  }
  return sum;
}

struct timed_sum {
  long sum = 0;
  double milliseconds = 0;
};

timed_sum time_sum_tree() {
  const auto start = gmp::clock::now();
  const long sum = sum_tree(0, leaves);
  const std::chrono::duration<double, std::milli> elapsed = gmp::clock::now() - start;
  return {.sum = sum, .milliseconds = elapsed.count()};
}

bool show_defaults() {
  std::cout << "1. A million goroutines\n\n"
            << "   Each sends one number up a tree of channels, whose nodes add them up.\n\n";
  gmp::scheduler<> scheduler;
  const auto [sum, milliseconds] = scheduler.run(time_sum_tree);
  const auto stats = scheduler.stats();
  std::cout << "   sum          " << sum << '\n'
            << "   goroutines   " << stats.spawned << '\n'
            << "   Ps           " << stats.procs << " (the GOMAXPROCS variable sets this)\n"
            << "   threads      " << stats.threads << '\n'
            << "   steals       " << stats.steals << '\n'
            << "   time         " << milliseconds << " ms, or "
            << milliseconds * 1e6 / static_cast<double>(stats.spawned) << " ns a goroutine\n\n";
  return sum == expected_sum;
}

void print_row(std::string_view scheduler, const auto& time, const auto& steals,
               std::string_view remark) {
  std::cout << "   " << std::left << std::setw(30) << scheduler << std::right << std::setw(6)
            << time << std::setw(8) << steals << "   " << remark << '\n'
            << std::flush;
}

template <class... Policies>
bool show_variant(std::string_view label, std::string_view remark) {
  gmp::scheduler<Policies...> scheduler;
  const auto [sum, milliseconds] = scheduler.run(time_sum_tree);
  const bool correct = sum == expected_sum;
  print_row(label, milliseconds, scheduler.stats().steals, correct ? remark : "WRONG SUM");
  return correct;
}

bool show_variants() {
  namespace queue = gmp::queue;
  namespace steal = gmp::steal;

  std::cout << "2. The same program under other policies, one run each\n\n";
  print_row("", "ms", "steals", "what differs");
  bool correct = show_variant<>("scheduler<>", "Go's design: lock-free rings, steal half");
  correct &= show_variant<queue::mutex>("scheduler<queue::mutex>", "a locked queue for each P");
  correct &= show_variant<queue::chase_lev>("scheduler<queue::chase_lev>", "newest first");
  correct &= show_variant<queue::global>("scheduler<queue::global>", "one queue for all Ps");
  correct &= show_variant<steal::one>("scheduler<steal::one>", "steal one goroutine at a time");
  correct &= show_variant<steal::two_choice>("scheduler<steal::two_choice>",
                                             "rob the busier of two victims");
  correct &= show_variant<steal::none>("scheduler<steal::none>", "never steal");
  return correct;
}

}  // namespace

int main() {
  std::cout << std::fixed << std::setprecision(0);
  if (!show_defaults() || !show_variants()) {
    std::cerr << "The sum should be " << expected_sum << ".\n";
    return EXIT_FAILURE;
  }
  std::cout << "\nNext:\n"
            << "   examples/run preemption   requests beside loops that never yield\n"
            << "   examples/run --help       the other examples\n"
            << "   benchmarks/run            this scheduler beside Go's\n";
  return EXIT_SUCCESS;
}
