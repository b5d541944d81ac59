// Starting goroutines, and what a goroutine can do about its own running.
#pragma once

#include <concepts>
#include <cstdint>
#include <source_location>
#include <utility>

#include "gmpsched/core/blocking.hpp"
#include "gmpsched/core/cancellation.hpp"
#include "gmpsched/core/spawn.hpp"

namespace gmpsched {

// Starts a goroutine on the caller's scheduler. It must own what it captures, and an exception
// that escapes it ends the process.
template <core::goroutine_body Function>
void go(const go_options& options, Function&& function,
        std::source_location site = std::source_location::current()) {
  core::spawn_here(options, nullptr, site, std::forward<Function>(function));
}

template <core::goroutine_body Function>
void go(Function&& function, std::source_location site = std::source_location::current()) {
  core::spawn_here({}, nullptr, site, std::forward<Function>(function));
}

// Gives way now.
inline void yield() {
  core::worker* self = core::current_worker();
  if (self != nullptr) [[likely]] {
    core::library_call call(core::mobility::may_move, self);
    call.yield();
    self = call.on_worker();
  } else {
    os::yield_thread();
  }
  core::throw_if_cancelled(self);
}

// Gives way only if asked to.
inline void safepoint() noexcept { core::safepoint(); }

// Unique within a scheduler, and 0 on a plain thread.
inline std::uint64_t id() noexcept {
  const core::worker* const self = core::current_worker();
  return self != nullptr ? self->running->g->id : 0;
}

// Calls `function` on this thread, declaring that it may block.
template <std::invocable Function>
decltype(auto) blocking(Function&& function) {
  core::worker* const self = core::current_worker();
  if (self != nullptr && self->home->limits_stuck_calls && !self->in_blocking.get() &&
      self->home->overloaded()) [[unlikely]] {
    core::fail<overloaded>();
  }
  const core::blocking_region region;
  return std::forward<Function>(function)();
}

// While it lives, the goroutine keeps its OS thread to itself.
class thread_lock {
  core::thread_pin pin_;
};

}  // namespace gmpsched
