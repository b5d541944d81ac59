// What a scheduler counts.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace gmpsched {

// Durations, counted in buckets that double in width.
struct histogram {
  static constexpr std::size_t buckets = 28;

  // Bucket `i` holds what is above the bound of the one before. The last has no bound.
  static constexpr std::chrono::nanoseconds upper_bound(std::size_t bucket) noexcept {
    return std::chrono::nanoseconds(std::int64_t{256} << bucket);
  }

  static constexpr std::size_t bucket_of(std::chrono::nanoseconds value) noexcept {
    std::size_t bucket = 0;
    while (bucket + 1 < buckets && value > upper_bound(bucket)) {
      ++bucket;
    }
    return bucket;
  }

  [[nodiscard]] std::uint64_t count() const noexcept {
    std::uint64_t total = 0;
    for (const std::uint64_t in_bucket : counts) {
      total += in_bucket;
    }
    return total;
  }

  // The bound of the bucket that holds this quantile, which is between 0 and 1. Zero if empty.
  [[nodiscard]] std::chrono::nanoseconds quantile(double fraction) const noexcept {
    const double rank = fraction * static_cast<double>(count());
    std::uint64_t seen = 0;
    for (std::size_t bucket = 0; bucket < buckets; ++bucket) {
      seen += counts[bucket];
      if (seen > 0 && static_cast<double>(seen) >= rank) {
        return upper_bound(bucket);
      }
    }
    return {};
  }

  std::array<std::uint64_t, buckets> counts{};
  std::chrono::nanoseconds sum{};
};

struct statistic {
  enum kind_type : bool { gauge, counter };

  std::string_view name;
  kind_type kind;
  std::string_view help;
};

// Read while the scheduler runs, so the fields may be a moment apart. visit() says what each means.
struct statistics {
  std::uint64_t procs = 0;
  std::uint64_t idle_procs = 0;

  std::uint64_t goroutines = 0;
  std::uint64_t runnable = 0;
  std::uint64_t running = 0;
  std::uint64_t waiting = 0;
  std::uint64_t in_syscall = 0;
  std::uint64_t preempted = 0;
  std::uint64_t spawned = 0;

  std::uint64_t threads = 0;
  std::uint64_t running_threads = 0;
  std::uint64_t spinning_threads = 0;
  std::uint64_t idle_threads = 0;
  std::uint64_t blocked_threads = 0;
  std::uint64_t preempted_threads = 0;
  std::uint64_t threads_made_for_work = 0;
  std::uint64_t threads_made_for_blocking = 0;
  std::uint64_t threads_made_for_preemption = 0;
  std::uint64_t threads_made_as_spares = 0;

  std::uint64_t global_queue = 0;
  std::vector<std::uint64_t> local_queues;
  std::uint64_t turns = 0;
  std::uint64_t steal_attempts = 0;
  std::uint64_t steals = 0;
  std::uint64_t stolen = 0;
  std::uint64_t overflows = 0;
  std::uint64_t preemptions = 0;
  std::uint64_t handoffs = 0;
  std::vector<std::chrono::nanoseconds> busy;
  histogram runnable_wait;

  // Calls `visitor(statistic, value)` for each field. A vector has one value for each P. Every
  // output format is derived from this list.
  template <class Visitor>
  void visit(Visitor&& visitor) const {
    const auto gauge = [&](std::string_view name, const auto& value, std::string_view help) {
      visitor(statistic{.name = name, .kind = statistic::gauge, .help = help}, value);
    };
    const auto counter = [&](std::string_view name, const auto& value, std::string_view help) {
      visitor(statistic{.name = name, .kind = statistic::counter, .help = help}, value);
    };
    gauge("procs", procs, "Ps");
    gauge("idle_procs", idle_procs, "Ps with nothing to do");
    gauge("goroutines", goroutines, "Goroutines that have been spawned and have not ended");
    gauge("runnable", runnable, "Goroutines in a run queue");
    gauge("running", running, "Goroutines that have a P");
    gauge("waiting", waiting, "Goroutines parked on a channel, lock, timer or socket");
    gauge("in_syscall", in_syscall, "Goroutines in a blocking call, without a P");
    gauge("preempted", preempted, "Goroutines whose thread waits for a P");
    counter("spawned", spawned, "Goroutines spawned");
    gauge("threads", threads, "Threads that run goroutines");
    gauge("running_threads", running_threads, "Threads that have a P and work");
    gauge("spinning_threads", spinning_threads, "Threads that have a P and look for work");
    gauge("idle_threads", idle_threads, "Threads asleep without a goroutine");
    gauge("blocked_threads", blocked_threads, "Threads in a blocking call or a pinned wait");
    gauge("preempted_threads", preempted_threads, "Threads that wait for a P");
    counter("threads_made_for_work", threads_made_for_work, "Threads made for an idle P");
    counter("threads_made_for_blocking", threads_made_for_blocking,
            "Threads made because others were blocked");
    counter("threads_made_for_preemption", threads_made_for_preemption,
            "Threads made because others were preempted");
    counter("threads_made_as_spares", threads_made_as_spares, "Threads made ahead of need");
    gauge("global_queue", global_queue, "Goroutines in the global queue");
    gauge("local_queues", local_queues, "Goroutines in the queue of a P");
    counter("turns", turns, "Times that a goroutine was started or resumed");
    counter("steal_attempts", steal_attempts, "Calls of the steal policy");
    counter("steals", steals, "Times that goroutines were taken from another P");
    counter("stolen", stolen, "Goroutines that steals moved");
    counter("overflows", overflows, "Pushes that a local queue refused");
    counter("preemptions", preemptions, "Turns that sysmon ended");
    counter("handoffs", handoffs, "Ps taken from blocked threads");
    counter("busy", busy, "Time that a P was neither idle nor looking for work");
    counter("runnable_wait", runnable_wait, "Wait from runnable to running, sampled");
  }
};

}  // namespace gmpsched
