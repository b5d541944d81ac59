// Measures each of the simulator's costs on this machine, and then its error with those costs.
//
// The probes that set the costs share nothing with the workloads that judge them.
#include <gmpsched/lab.hpp>
#include <gmpsched/sim.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace gmp = gmpsched;

namespace {

using namespace std::chrono_literals;
using gmp::sim::costs;
namespace lab = gmp::lab;
namespace os = gmp::os;

using real = gmp::scheduler<>;
using simulated = gmp::sim::scheduler<>;
using action = std::function<void()>;

// Medians throughout, since another process can hold up any one sample.
costs::duration median(const std::vector<double>& nanoseconds) {
  return costs::duration(std::llround(std::max(lab::quantile(nanoseconds, 0.5), 0.0)));
}

double since(os::nanos start) { return static_cast<double>(os::now() - start); }

template <class Condition>
void spin_until(const Condition& condition) {
  for (unsigned attempt = 0; !condition(); ++attempt) {
    os::platform::back_off(attempt / 16);  // stay on the core, or its cache would go cold
  }
}

// The median time in seconds of each combination, by workload, then variant, then procs.
std::vector<double> median_times(const lab::plan& plan, const std::vector<lab::variant>& variants,
                                 const std::vector<lab::workload>& workloads) {
  const std::vector<lab::row> rows = lab::compare(plan, variants, workloads).rows;
  std::vector<std::vector<double>> times(rows.size() / plan.repeats);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    times[i % times.size()].push_back(lab::to_seconds(rows[i].time.elapsed));
  }
  std::vector<double> medians(times.size());
  std::ranges::transform(times, medians.begin(),
                         [](const auto& samples) { return lab::quantile(samples, 0.5); });
  return medians;
}

// Steps on one P are too short to time, and never come alone. Simulated time is linear in each
// cost, so two simulations give the cost at which the probe takes as long as it really does.
void fit(costs& known, costs::duration costs::* unknown, const action& probe) {
  const auto time_on = [&](const lab::variant& scheduler, std::size_t repeats) {
    const lab::plan plan{.procs = {1}, .repeats = repeats, .costs = known};
    return median_times(plan, {scheduler}, {lab::workload(probe)}).front();
  };
  constexpr costs::duration trial_cost = 200ns;
  known.*unknown = 0ns;
  const double low = time_on(lab::variant_of<simulated>(), 1);
  known.*unknown = trial_cost;
  const double high = time_on(lab::variant_of<simulated>(), 1);
  const double share = (time_on(lab::variant_of<real>(), 15) - low) / (high - low);
  known.*unknown = std::chrono::round<costs::duration>(std::max(share, 0.0) * trial_cost);
}

constexpr int probe_rounds = 200'000;

void call_without_waiting() {
  const gmp::chan<int> buffer(1);
  for (int i = 0; i < probe_rounds; ++i) {
    buffer.send(i);
    static_cast<void>(buffer.recv());
  }
}

void switch_back_and_forth() {
  const gmp::chan<int> numbers;
  auto receiver = gmp::async([&] {
    while (numbers.recv()) {
    }
  });
  for (int i = 0; i < probe_rounds; ++i) {
    numbers.send(i);
  }
  numbers.close();
  receiver.get();
}

void spawn_in_batches() {
  constexpr int batch = 100;
  for (int i = 0; i < probe_rounds / batch; ++i) {
    gmp::wait_group group;
    for (int j = 0; j < batch; ++j) {
      group.go([] {});
    }
    group.wait();
  }
}

// The time of `timed` when another thread has just run `before`.
costs::duration after_another_thread(const action& before, const action& timed) {
  constexpr int rounds = 1000;
  alignas(os::cache_line) std::atomic<int> turn{0};
  std::thread other([&] {
    for (int round = 0; round < rounds; ++round) {
      spin_until([&] { return turn == 2 * round; });
      before();
      ++turn;
    }
  });
  std::vector<double> samples;
  for (int round = 0; round < rounds; ++round) {
    spin_until([&] { return turn == (2 * round) + 1; });
    const double clock_itself = since(os::now());
    const os::nanos start = os::now();
    timed();
    os::platform::fence();  // the stores count too
    samples.push_back(since(start) - clock_itself);
    ++turn;
  }
  other.join();
  return median(samples);
}

// Half of a short queue, with the first touch of each goroutine.
costs::duration measure_steal() {
  gmp::sched::global_queue<os::platform> unused;
  gmp::sched::local_queue<real::queue_policy, os::platform> victim(unused);
  std::array<gmp::core::goroutine, 4> goroutines{};
  const auto touch = [](gmp::core::goroutine& g) { ++g.id; };
  const auto refill = [&] {
    while (victim.pop() != nullptr) {
    }
    for (gmp::core::goroutine& g : goroutines) {
      touch(g);
      victim.push(g);
    }
  };
  return after_another_thread(refill, [&] { victim.steal(victim.size() / 2, touch); });
}

costs::duration measure_contended_lock() {
  gmp::sched::global_queue<os::platform> queue;
  gmp::core::goroutine g{};
  return after_another_thread([&] { queue.push(g); }, [&] { queue.take(1); });
}

// The sleeper has been asleep for a while, as an idle thread has.
void measure_wake_up(costs& found) {
  constexpr int rounds = 500;
  os::event wakeup;
  std::atomic<os::nanos> woke{0};
  std::thread sleeper([&] {
    for (int round = 0; round < rounds; ++round) {
      wakeup.wait_until(os::never);
      woke = os::now();
    }
  });
  std::vector<double> calls;
  std::vector<double> delays;
  for (int round = 0; round < rounds; ++round) {
    os::platform::spin_for(300 * os::microsecond);
    const os::nanos start = os::now();
    wakeup.notify();
    calls.push_back(since(start));
    spin_until([&] { return woke >= start; });
    delays.push_back(static_cast<double>(woke - start));
  }
  sleeper.join();
  found.wake_call = median(calls);
  found.wake_up = median(delays);
}

costs::duration measure_oversleep() {
  std::vector<double> delays(500);
  std::ranges::generate(delays, [] {
    const os::nanos deadline = os::now() + (500 * os::microsecond);
    os::event().wait_until(deadline);
    return since(deadline);
  });
  return median(delays);
}

std::atomic<os::nanos>& signal_landed_at() {
  static constinit std::atomic<os::nanos> cpu_time{0};
  return cpu_time;
}

void note_signal(int /*signal*/) { signal_landed_at() = os::read_clock(CLOCK_THREAD_CPUTIME_ID); }

// It lands at a kernel tick, so the requests come at random times.
costs::duration measure_signal() {
  std::signal(SIGUSR1, note_signal);
  os::thread_handle handle;
  handle.open(SIGUSR1);
  std::vector<double> delays(200);
  std::atomic<bool> done{false};
  std::thread asker([&] {
    gmp::core::random_source random;
    for (double& delay : delays) {
      std::this_thread::sleep_for(std::chrono::microseconds(random.below(10'000)));
      const os::nanos asked_at = handle.cpu_time();
      handle.interrupt();
      while (signal_landed_at() < asked_at) {
        std::this_thread::sleep_for(1ms);
      }
      delay = static_cast<double>(signal_landed_at() - asked_at);
    }
    done = true;
  });
  while (!done) {
  }
  asker.join();
  handle.close();
  return median(delays);
}

costs measure_costs() {
  costs found;
  if (lab::cores() > 1) {
    found.steal = measure_steal();
    found.contended_lock = measure_contended_lock();
    measure_wake_up(found);
  } else {
    std::puts("// With one core, steal, contended_lock, wake_up and wake_call are the defaults.");
  }
  found.oversleep = measure_oversleep();
  found.signal = measure_signal();
  // Each probe takes only its own kind of step and those that were fitted before it.
  fit(found, &costs::call, call_without_waiting);
  fit(found, &costs::context_switch, switch_back_and_forth);
  fit(found, &costs::spawn, spawn_in_batches);
  return found;
}

void print(const costs& found) {
  std::puts("constexpr gmpsched::sim::costs measured{");
  for (const auto& [name, member] : costs::fields()) {
    std::printf("    .%s = %lldns,\n", std::string(name).c_str(),
                static_cast<long long>((found.*member).count()));
  }
  std::puts("};\n");
  std::fflush(stdout);
}

void print_errors(const costs& found) {
  constexpr double aim = 0.15;
  // In the last two, the scheduler's own work is a large part of the time.
  const std::vector<lab::workload> workloads{
      lab::workload(lab::uniform{}),
      lab::workload(lab::skewed{}),
      lab::workload(lab::fork_join{}),
      lab::workload(lab::pipeline{}),
      lab::workload(lab::blocking_calls{}),
      {"fork_join, 1 us tasks", lab::fork_join{.leaves = 50'000, .work = 1us}},
      {"pipeline, 1 us tasks", lab::pipeline{.items = 3000, .work = 1us}},
  };
  std::puts("| Workload | Ps | Real, ms | Simulated, ms | Error |\n|---|---|---|---|---|");
  for (std::size_t procs = 1; procs <= std::min<std::size_t>(lab::cores(), 2); ++procs) {
    const std::vector<double> times =
        median_times({.procs = {procs}, .repeats = 7, .costs = found},
                     {lab::variant_of<real>(), lab::variant_of<simulated>()}, workloads);
    for (std::size_t i = 0; i < workloads.size(); ++i) {
      const double really = times[2 * i];
      const double predicted = times[(2 * i) + 1];
      const double error = (predicted / really) - 1;
      std::printf("| %s | %zu | %.1f | %.1f | %+.0f%%%s |\n", workloads[i].name().c_str(), procs,
                  1000 * really, 1000 * predicted, 100 * error,
                  std::abs(error) > aim ? ", misses the aim of 15%" : "");
    }
  }
}

}  // namespace

int main() {
  const lab::environment here;
  std::printf("// %s; %zu cores; %s\n", here.machine.c_str(), here.cores, here.compiler.c_str());
  const costs found = measure_costs();
  print(found);
  print_errors(found);
}
