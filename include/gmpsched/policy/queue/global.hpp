// No local queues: every goroutine goes through the scheduler's one shared queue.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "gmpsched/policy/queue/concept.hpp"

namespace gmpsched::queue {

struct global {
  using axis = queue::axis;
  static constexpr std::string_view name = "global";
  static constexpr std::size_t capacity = 0;
  static constexpr bool fifo = true;

  template <class Platform>
  struct on {
    static bool push(runnable /*g*/) noexcept { return false; }
    static runnable pop() noexcept { return {}; }
    static std::size_t steal(std::span<runnable> /*out*/) noexcept { return 0; }
    static std::size_t size() noexcept { return 0; }
  };
};

}  // namespace gmpsched::queue
