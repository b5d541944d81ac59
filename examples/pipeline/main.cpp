// Fetches, transforms and stores with back-pressure, beside pools of threads doing the same.
//
// Usage: pipeline [DOCUMENTS [DISK_DELAY_MS]]
#include <gmpsched/gmpsched.hpp>

#include <charconv>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <iomanip>
#include <iostream>
#include <stdexcept>
#include <string>
#include <string_view>

#include "job.hpp"
#include "origin.hpp"
#include "stages.hpp"
#include "store.hpp"
#include "thread_pool.hpp"

namespace pipeline {
namespace {

struct contest {
  std::uint32_t documents;
  std::chrono::milliseconds disk_delay;
  origin source{};

  // `contestant(job, store)` does the work and returns how many threads it had. This prints its
  // row, and throws unless it stored everything with no more than `capacity` under way at once.
  template <class Contestant>
  void enter(std::string_view name, std::size_t capacity, Contestant contestant) const {
    job work(source.address(), documents);
    const store output(disk_delay);
    const auto start = std::chrono::steady_clock::now();
    const std::size_t threads = contestant(work, output);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    std::cout << std::left << std::setw(12) << name << std::right << std::setw(8) << threads
              << std::setw(13) << static_cast<long>(documents / taken.count()) << std::setw(16)
              << work.most_under_way() << '\n';
    if (work.most_under_way() > capacity) {
      throw std::logic_error("more than " + std::to_string(capacity) + " documents piled up");
    }
    verify(output);
  }

  void verify(const store& output) const {
    for (std::uint32_t id = 0; id < documents; ++id) {
      document expected = original(id);
      transform(expected);
      if (output.read(id).values != expected.values) {
        throw std::logic_error("document " + std::to_string(id) + " is wrong");
      }
    }
  }
};

void compare(const contest& race) {
  gmp::scheduler<> scheduler;
  const std::size_t cores = scheduler.procs();
  const shape widths{.fetchers = 64, .transformers = cores, .storers = 8, .queue = 16};

  std::cout << race.documents << " documents of " << document_bytes / 1024 << " KiB: fetched with "
            << origin_delay.count() << " ms of latency, sorted, written and synced.\n"
            << "             threads  documents/s  most under way\n";
  race.enter("goroutines", widths.capacity(), [&](job& work, const store& output) {
    scheduler.run([&] { run_stages(work, output, widths); });
    return scheduler.stats().threads;
  });
  // A thread for each core, for each that the stages can keep busy, and for each goroutine.
  for (const std::size_t threads :
       {cores, cores + widths.storers, cores + widths.storers + widths.fetchers}) {
    race.enter("thread pool", threads, [&](job& work, const store& output) {
      run_thread_pool(work, output, threads);
      return threads;
    });
  }
}

std::uint32_t number(std::string_view text) {
  constexpr std::uint32_t most = 1'000'000;
  std::uint32_t value = 0;
  const char* const end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || rest != end || value > most) {
    throw std::invalid_argument("'" + std::string(text) + "' is not a number from 0 to " +
                                std::to_string(most) +
                                "\nUsage: pipeline [DOCUMENTS [DISK_DELAY_MS]]");
  }
  return value;
}

}  // namespace
}  // namespace pipeline

int main(int argc, char** argv) {
  try {
    pipeline::compare({
        .documents = argc > 1 ? pipeline::number(argv[1]) : 2000,
        .disk_delay = std::chrono::milliseconds(argc > 2 ? pipeline::number(argv[2]) : 0),
    });
  } catch (const std::exception& error) {
    std::cerr << "pipeline: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
  return EXIT_SUCCESS;
}
