// Goroutines that never run, for a queue to hold.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "gmpsched/conformance/session.hpp"
#include "gmpsched/core/goroutine.hpp"
#include "gmpsched/core/random.hpp"
#include "gmpsched/policy/queue/concept.hpp"

namespace gmpsched::conformance::detail {

class specimens {
 public:
  // Hints come from a small range around 0, so that many are equal and some negative.
  specimens(std::size_t count, std::uint64_t seed) : goroutines_(count) {
    core::random_source random(seed);
    for (std::size_t i = 0; i < count; ++i) {
      goroutines_[i].id = i + 1;
      goroutines_[i].hint = static_cast<std::int64_t>(random.below(64)) - 32;
    }
  }

  [[nodiscard]] std::size_t size() const noexcept { return goroutines_.size(); }
  runnable operator[](std::size_t index) noexcept { return runnable(&goroutines_[index]); }

  // For one that a queue gave out, and which may therefore point anywhere.
  [[nodiscard]] std::size_t index_of(runnable g) const {
    const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(g.get()) -
                                  reinterpret_cast<std::uintptr_t>(goroutines_.data());
    const std::size_t index = offset / sizeof(core::goroutine);
    require(index < size() && offset % sizeof(core::goroutine) == 0, "invented",
            "it gave out something that was never pushed");
    return index;
  }

 private:
  std::vector<core::goroutine> goroutines_;
};

}  // namespace gmpsched::conformance::detail
