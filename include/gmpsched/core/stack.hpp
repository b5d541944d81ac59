// A goroutine's stack, and the sizes that stacks come in.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <stdexcept>

#include "gmpsched/core/errors.hpp"
#include "gmpsched/os/guard.hpp"
#include "gmpsched/os/sanitizer.hpp"

namespace gmpsched::core {

inline constexpr std::size_t smallest_stack = std::size_t{16} << 10;
inline constexpr std::size_t largest_stack = std::size_t{1} << 30;

// Class 0 has the scheduler's `stack_size`. The others are the powers of two in between.
inline constexpr std::size_t stack_classes = 1 + std::bit_width(largest_stack / smallest_stack);

constexpr std::size_t size_of_stack_class(std::size_t stack_class) noexcept {
  return smallest_stack << (stack_class - 1);
}

inline void check_stack_size(std::size_t size) {
  if (size < smallest_stack || size > largest_stack) {
    fail<std::invalid_argument>("gmpsched: stack_size must be between 16 KiB and 1 GiB");
  }
}

inline std::uint8_t stack_class_for(std::size_t size) {
  if (size == 0) {
    return 0;
  }
  check_stack_size(size);
  return static_cast<std::uint8_t>(1 + std::bit_width((size - 1) / smallest_stack));
}

// Kept apart from the memory that it describes, which can then go back to the OS.
struct stack {
  stack* next = nullptr;
  std::byte* base = nullptr;  // the guard starts here
  std::uint32_t size = 0;     // with the guard
  std::uint32_t guard_size = 0;
  std::uint16_t stagger = 0;  // keeps the tops of different stacks in different cache sets
  std::uint8_t stack_class = 0;
  bool floating_guard = false;  // it has a guard only around the times when it runs
  bool guarded = false;         // these three are for a floating guard, under its lock
  std::uint16_t runners = 0;
  stack* next_guarded = nullptr;
  std::uint32_t valgrind_id = 0;
  [[no_unique_address]] os::fiber fiber;

  [[nodiscard]] os::memory_range guard() const noexcept { return {base, guard_size}; }
  [[nodiscard]] std::byte* bottom() const noexcept { return base + guard_size; }
  [[nodiscard]] std::size_t usable() const noexcept { return size - guard_size; }
  [[nodiscard]] std::byte* top() const noexcept { return base + size - stagger; }
};

}  // namespace gmpsched::core
