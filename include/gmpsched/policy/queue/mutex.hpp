// The plain design: first in, first out, behind a lock, with no bound.
#pragma once

#include <cstddef>
#include <string_view>

#include "gmpsched/core/goroutine.hpp"
#include "gmpsched/policy/queue/concept.hpp"

namespace gmpsched::queue {

class mutex {
 public:
  using axis = queue::axis;
  static constexpr std::string_view name = "mutex";
  static constexpr bool fifo = true;

  bool push(runnable g) noexcept {
    goroutines_.push_back(*g.get());
    return true;
  }

  runnable pop() noexcept { return runnable(goroutines_.pop_front()); }

  [[nodiscard]] std::size_t size() const noexcept { return goroutines_.size(); }

 private:
  core::goroutine_chain goroutines_;
};

}  // namespace gmpsched::queue
