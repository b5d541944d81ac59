// A queue policy on one thread, against a model of what it should hold.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "gmpsched/conformance/allocation.hpp"
#include "gmpsched/conformance/session.hpp"
#include "gmpsched/conformance/specimens.hpp"
#include "gmpsched/policy/queue/locked.hpp"

namespace gmpsched::conformance::detail {

// The user's own type. The scheduler's lock would turn an exception into the end of the process.
template <class Policy>
using bare_queue = std::conditional_t<queue::self_synchronised<Policy>,
                                      queue::concurrent_form<Policy, os::platform>, Policy>;

// Does each operation on both the queue and the model. It allocates only when made, or on a fault.
template <class Policy>
class modelled_queue {
 public:
  static constexpr std::size_t most_held = 2048;

  explicit modelled_queue(std::uint64_t seed) : all_(most_held, seed), random_(seed) {
    held_.reserve(most_held);
    for (std::size_t index = 0; index < most_held; ++index) {
      outside_.push_back(index);
    }
  }

  // Returns how many it took before it first refused.
  std::size_t fill() {
    while (!outside_.empty() && push()) {
    }
    return held_.size();
  }

  // Tides of pushes and of takes, so that it is often empty, often full, and wraps round.
  void churn() {
    constexpr int tides = 40;
    for (int tide = 0; tide < tides; ++tide) {
      const std::size_t push_percent = std::array<std::size_t, 4>{95, 50, 75, 20}[random_.below(4)];
      for (std::size_t steps = random_.below(1000); steps > 0; --steps) {
        if (random_.below(100) < push_percent && !outside_.empty()) {
          push();
        } else if (random_.below(4) == 0) {
          steal(random_.below(largest_steal + 1));
        } else {
          pop();
        }
      }
    }
    while (!held_.empty()) {
      pop();
    }
    pop();
  }

 private:
  static constexpr std::size_t largest_steal = 8;
  enum class place : std::uint8_t { never_pushed, inside, taken, refused };

  bool push() {
    std::swap(outside_[random_.below(outside_.size())], outside_.back());
    const std::size_t index = outside_.back();
    const bool accepted = queue_.push(all_[index]);
    places_[index] = accepted ? place::inside : place::refused;
    if (accepted) {
      outside_.pop_back();
      held_.push_back(index);
    }
    require(accepted || size() == held_.size(), "refusal", "a refused push changed size()");
    check_size("push");
    return accepted;
  }

  void pop() {
    if (held_.empty() && !queue::self_synchronised<Policy>) {
      return;
    }
    const runnable g = queue_.pop();
    require(g || held_.empty(), "lost", "pop gave nothing, though it holds a goroutine");
    if (g) {
      const bool was_oldest = remove(g);
      require(was_oldest || !queue::is_fifo<Policy>, "fifo", "pop did not give the oldest");
    }
    check_size("pop");
  }

  void steal(std::size_t most) {
    if constexpr (queue::self_synchronised<Policy>) {
      std::array<runnable, largest_steal> loot;
      const std::size_t count = queue_.steal(std::span(loot).first(most));
      require(count <= most, "steal", "steal gave more than there was room for");
      require(count > 0 || most == 0 || held_.empty(), "steal",
              "steal gave nothing, though it holds a goroutine and has no rival");
      for (const runnable g : std::span(loot).first(count)) {
        remove(g);
      }
    } else if constexpr (requires { queue_.steal(); }) {
      if (!held_.empty()) {
        const runnable g = queue_.steal();
        require(static_cast<bool>(g), "steal", "steal gave nothing, though it holds a goroutine");
        remove(g);
      }
    }
    check_size("steal");
  }

  // Returns whether it was the oldest.
  bool remove(runnable g) {
    const std::size_t index = all_.index_of(g);
    const place was = places_[index];
    require(was != place::never_pushed, "invented", "it gave out something that was never pushed");
    require(was != place::refused, "refusal", "it gave out a goroutine that it had refused");
    require(was != place::taken, "duplicated", "it gave out a goroutine twice");
    places_[index] = place::taken;
    outside_.push_back(index);
    const bool oldest = held_.front() == index;
    held_.erase(std::find(held_.begin(), held_.end(), index));
    return oldest;
  }

  std::size_t size() { return static_cast<std::size_t>(queue_.size()); }

  void check_size(const char* operation) {
    if (size() != held_.size()) {
      throw violation{"size", "after " + std::string(operation) + ", size() is " +
                                  std::to_string(size()) + ", but it should be holding " +
                                  std::to_string(held_.size())};
    }
  }

  specimens all_;
  core::random_source random_;
  std::array<place, most_held> places_{};
  std::vector<std::size_t> held_;  // oldest first
  std::vector<std::size_t> outside_;
  bare_queue<Policy> queue_;
};

// `capacity` is a rough figure, so it may be out by a factor of two.
template <class Policy>
void check_capacity(const check_options& settings) {
  constexpr std::size_t claim = queue::capacity_of<Policy>();
  constexpr std::size_t most = modelled_queue<Policy>::most_held;
  const std::size_t held = std::make_unique<modelled_queue<Policy>>(settings.seed)->fill();
  if (held < std::min(claim / 2, most) || held / 2 > claim) {
    throw violation{"capacity", "capacity is " + std::to_string(claim) + ", but it took " +
                                    std::to_string(held) + (held == most ? " or more" : "")};
  }
}

template <class Policy>
void check_queue(session& checks) {
  checks.run("operations on one thread", [](const check_options& settings) {
    std::make_unique<modelled_queue<Policy>>(settings.seed)->churn();
  });
  if constexpr (requires { Policy::capacity; }) {
    checks.run_if_sound("filling it", &check_capacity<Policy>);
  }
  checks.run_if_sound("use of the heap", [](const check_options& settings) {
    require_no_allocation([&] {
      return [model = std::make_unique<modelled_queue<Policy>>(settings.seed)] {
        model->fill();
        model->churn();
      };
    });
  });
}

}  // namespace gmpsched::conformance::detail
