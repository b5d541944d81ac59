// Go's run queue: a lock-free ring that one thread fills and any may empty, oldest first.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <span>
#include <string_view>

#include "gmpsched/policy/queue/concept.hpp"

namespace gmpsched::queue {

template <std::size_t Capacity = 256>
struct ring {
  static_assert(Capacity >= 2 && std::has_single_bit(Capacity),
                "gmpsched: a ring's capacity is a power of two, 2 or more");

  using axis = queue::axis;
  static constexpr std::string_view name = "ring";
  static constexpr std::size_t capacity = Capacity;
  static constexpr bool run_next = true;
  static constexpr bool fifo = true;

  // A taker reads its slots first, and owns what it read only if it then moves `head_` past them.
  // The owner may be overwriting them by then, which is why they are atomic.
  template <class Platform>
  class on {
   public:
    bool push(runnable g) noexcept {
      const std::size_t tail = tail_.load(std::memory_order_relaxed);
      if (tail - head_.load(std::memory_order_acquire) == Capacity) {
        return false;
      }
      slot(tail).store(g.get(), std::memory_order_relaxed);
      tail_.store(tail + 1, std::memory_order_release);
      return true;
    }

    runnable pop() noexcept {
      runnable g;
      return steal({&g, 1}) == 1 ? g : runnable();
    }

    runnable pop_alone() noexcept {
      const std::size_t head = head_.load(std::memory_order_relaxed);
      if (head == tail_.load(std::memory_order_relaxed)) {
        return {};
      }
      head_.store(head + 1, std::memory_order_release);
      return runnable(slot(head).load(std::memory_order_relaxed));
    }

    std::size_t steal(std::span<runnable> out) noexcept {
      std::size_t head = head_.load(std::memory_order_acquire);
      for (;;) {
        const std::size_t count =
            std::min(out.size(), tail_.load(std::memory_order_acquire) - head);
        for (std::size_t i = 0; i < count; ++i) {
          out[i] = runnable(slot(head + i).load(std::memory_order_relaxed));
        }
        if (count == 0 || head_.compare_exchange_weak(head, head + count, std::memory_order_acq_rel,
                                                      std::memory_order_acquire)) {
          return count;
        }
      }
    }

    [[nodiscard]] std::size_t size() const noexcept {
      const std::size_t head = head_.load(std::memory_order_acquire);
      return std::min(tail_.load(std::memory_order_acquire) - head, Capacity);
    }

   private:
    template <class T>
    using atomic = typename Platform::template atomic<T>;

    atomic<core::goroutine*>& slot(std::size_t position) noexcept {
      return slots_[position % Capacity];
    }

    atomic<std::size_t> head_{0};  // any taker; its release hands the slots back to push
    atomic<std::size_t> tail_{0};  // the owner; its release publishes the slot and the goroutine
    std::array<atomic<core::goroutine*>, Capacity> slots_{};
  };
};

}  // namespace gmpsched::queue
