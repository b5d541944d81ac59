// The Chase-Lev deque, with a fixed size: the owner takes the newest, and thieves the oldest.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <span>
#include <string_view>

#include "gmpsched/policy/queue/concept.hpp"

namespace gmpsched::queue {

struct chase_lev {
  using axis = queue::axis;
  static constexpr std::string_view name = "chase_lev";
  static constexpr std::size_t capacity = 256;

  // The owner announces a pop by lowering `bottom_`, and a thief a steal by raising `top_`. The two
  // fences make at least one see the other, and `top_` settles who gets the last goroutine.
  template <class Platform>
  class on {
   public:
    bool push(runnable g) noexcept {
      const position bottom = bottom_.load(std::memory_order_relaxed);
      if (bottom - top_.load(std::memory_order_acquire) == position{capacity}) {
        return false;
      }
      slot(bottom).store(g.get(), std::memory_order_relaxed);
      bottom_.store(bottom + 1, std::memory_order_release);
      return true;
    }

    runnable pop() noexcept {
      const position newest = bottom_.load(std::memory_order_relaxed) - 1;
      bottom_.store(newest, std::memory_order_release);
      Platform::fence();
      const position top = top_.load(std::memory_order_relaxed);
      const runnable g(slot(newest).load(std::memory_order_relaxed));
      if (top < newest) {
        return g;
      }
      const bool won = top == newest && advance_top(top);
      bottom_.store(newest + 1, std::memory_order_release);
      return won ? g : runnable();
    }

    // One at a time: the owner takes all but the last without looking at `top_` again.
    std::size_t steal(std::span<runnable> out) noexcept {
      std::size_t count = 0;
      while (count < out.size()) {
        const position top = top_.load(std::memory_order_acquire);
        Platform::fence();
        if (top >= bottom_.load(std::memory_order_acquire)) {
          break;
        }
        out[count] = runnable(slot(top).load(std::memory_order_relaxed));
        if (advance_top(top)) {
          ++count;
        }
      }
      return count;
    }

    [[nodiscard]] std::size_t size() const noexcept {
      const position top = top_.load(std::memory_order_acquire);
      const position length = bottom_.load(std::memory_order_acquire) - top;
      return static_cast<std::size_t>(std::clamp<position>(length, 0, capacity));
    }

   private:
    using position = std::ptrdiff_t;
    template <class T>
    using atomic = typename Platform::template atomic<T>;

    atomic<core::goroutine*>& slot(position at) noexcept {
      return slots_[static_cast<std::size_t>(at) % capacity];
    }

    bool advance_top(position top) noexcept {
      return top_.compare_exchange_strong(top, top + 1, std::memory_order_seq_cst,
                                          std::memory_order_relaxed);
    }

    atomic<position> top_{0};     // any taker
    atomic<position> bottom_{0};  // the owner; its release publishes the slot and the goroutine
    std::array<atomic<core::goroutine*>, capacity> slots_{};
  };
};

}  // namespace gmpsched::queue
