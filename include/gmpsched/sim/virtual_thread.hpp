// A simulated OS thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "gmpsched/os/clock.hpp"
#include "gmpsched/os/context.hpp"
#include "gmpsched/os/guard.hpp"
#include "gmpsched/os/sanitizer.hpp"

namespace gmpsched::sim {

struct virtual_thread {
  static constexpr std::size_t stack_size = std::size_t{256} * 1024;

  bool make_stack() noexcept {
    stack = os::map_stacks(stack_size);
    if (stack != nullptr && !os::protect_guard({stack, os::widest_guard})) {
      os::unmap(std::exchange(stack, nullptr), stack_size);
    }
    if (stack != nullptr) {
      fiber.create(stack + os::widest_guard, stack_size - os::widest_guard);
    }
    return stack != nullptr;
  }

  void free_stack() noexcept {
    fiber.destroy();
    os::unmap(std::exchange(stack, nullptr), stack_size);
  }

  [[nodiscard]] std::byte* top() const noexcept { return stack + stack_size; }

  [[nodiscard]] os::nanos cpu_time_at(os::nanos now) const noexcept {
    return cpu_time + (computing_since != os::never ? now - computing_since : 0);
  }

  void* (*body)(void*) = nullptr;
  void* argument = nullptr;
  std::byte* stack = nullptr;
  os::context_slot context{nullptr};  // null while it runs, and before it starts
  [[no_unique_address]] os::fiber fiber;

  os::nanos next_step = os::never;
  std::uint64_t serial = 0;  // of that step
  os::nanos cpu_time = 0;
  os::nanos computing_since = os::never;  // `never` while it sleeps
  os::nanos signal_at = os::never;        // on its CPU clock
  bool in_work = false;                   // where a signal can land

  virtual_thread* next = nullptr;  // in the queue of a lock
  virtual_thread* joiner = nullptr;
  bool ended = false;
};

}  // namespace gmpsched::sim
