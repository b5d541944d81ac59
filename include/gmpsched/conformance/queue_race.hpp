// A queue policy with its owner and several thieves at work at once.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <thread>
#include <vector>

#include "gmpsched/conformance/session.hpp"
#include "gmpsched/conformance/specimens.hpp"
#include "gmpsched/conformance/stumbling.hpp"
#include "gmpsched/policy/queue/locked.hpp"

namespace gmpsched::conformance::detail {

// Each goroutine is pushed once, and must be either refused or given out once. The bookkeeping is
// relaxed, so that it lends the queue no ordering.
template <class Queue>
class queue_race {
 public:
  queue_race(std::size_t count, std::uint64_t seed) : all_(count, seed), out_(count), seed_(seed) {}

  void run() {
    std::vector<std::thread> thieves;
    error_.guard([&] {
      for (std::size_t i = 1; i <= thief_count; ++i) {
        thieves.emplace_back([this, i] { error_.guard([&] { rob(seed_ + i); }); });
      }
      for (unsigned attempt = 0; arrived_ < thief_count; ++attempt) {
        os::platform::back_off(attempt);
      }
      own();
    });
    over_ = true;
    for (std::thread& thief : thieves) {
      thief.join();
    }
    error_.rethrow();

    while (const runnable g = queue_.pop()) {
      account_for(g);
    }
    require(std::all_of(out_.begin(), out_.end(), [](const auto& out) { return out.load(); }),
            "lost", "a goroutine that it accepted never came out");
    require(queue_.size() == 0, "size", "size() is not 0 once everything has come out");
  }

 private:
  static constexpr std::size_t thief_count = 3;

  void account_for(runnable g) {
    require(!out_[all_.index_of(g)].exchange(true, std::memory_order_relaxed), "duplicated",
            "it gave out a goroutine twice");
  }

  // Mostly short bursts, since the hard case is a fight over the last goroutine.
  void own() {
    core::random_source random(seed_);
    for (std::size_t next = 0; next < all_.size() && !error_.raised();) {
      const std::size_t burst = 1 + random.below(random.below(256) == 0 ? 600 : 4);
      for (const std::size_t end = std::min(next + burst, all_.size()); next < end; ++next) {
        if (!queue_.push(all_[next])) {
          account_for(all_[next]);
        }
      }
      for (std::size_t pops = random.below(2 * burst + 1); pops > 0; --pops) {
        if (const runnable g = queue_.pop()) {
          account_for(g);
        }
      }
    }
  }

  void rob(std::uint64_t seed) {
    core::random_source random(seed);
    std::array<runnable, 4> loot;
    ++arrived_;
    while (!over_.load(std::memory_order_relaxed)) {
      const std::size_t most = 1 + random.below(loot.size());
      const std::size_t count = queue_.steal(std::span(loot).first(most));
      require(count <= most, "steal", "steal gave more than there was room for");
      for (const runnable g : std::span(loot).first(count)) {
        account_for(g);
      }
      require(static_cast<std::size_t>(queue_.size()) <= all_.size(), "size",
              "a thief saw a size() above all that was pushed");
      if (count == 0) {
        stumble();  // leaves the owner a core
      }
    }
  }

  specimens all_;
  std::vector<std::atomic<bool>> out_;
  std::uint64_t seed_;
  std::atomic<std::size_t> arrived_{0};
  std::atomic<bool> over_{false};
  first_error error_;
  Queue queue_;
};

template <class Policy, class Platform>
session::check race_over(std::size_t count) {
  return [count](const check_options& settings) {
    using race = queue_race<queue::concurrent_form<Policy, Platform>>;
    std::make_unique<race>(count, settings.seed)->run();
  };
}

template <class Policy>
void check_queue_races(session& checks) {
  checks.run_if_sound("an owner and thieves", race_over<Policy, os::platform>(100'000));
  if constexpr (queue::self_synchronised<Policy>) {
    checks.run_if_sound("an owner and thieves that pause",
                        race_over<Policy, stumbling_platform>(2000));
  }
}

}  // namespace gmpsched::conformance::detail
