// What the library does in its two signal handlers.
#pragma once

#include <csignal>
#include <cstddef>
#include <functional>

#include "gmpsched/core/runtime.hpp"
#include "gmpsched/os/report.hpp"
#include "gmpsched/os/thread_handle.hpp"

namespace gmpsched::core {

inline bool report_stack_overflow(const siginfo_t& info) noexcept {
  const worker* const self = current_worker();
  if (self == nullptr || self->running == nullptr) {
    return false;
  }
  const stack& memory = *self->running->own_stack;
  const auto* const address = static_cast<const std::byte*>(info.si_addr);
  if (std::less()(address, memory.base) || !std::less()(address, memory.bottom())) {
    return false;
  }
  os::report message;
  message << "gmpsched: stack overflow in " << *self->running->g << ": raise stack_size, which is "
          << memory.size << ", in the options of go or of the scheduler";
  message.abort();
}

inline void interrupt_goroutine(worker* self) noexcept {
  if (self != nullptr && !self->lease.inside() && !self->in_blocking.get()) {
    self->home->interrupted(*self);
  }
}

inline bool handle_preemption(const siginfo_t& info) noexcept {
  if (!os::thread_handle::sent(info)) {
    return false;
  }
  // A goroutine may be driving a simulation, whose workers take only virtual signals.
  if (worker* const self = current_worker(); !is_simulated(self)) {
    interrupt_goroutine(self);
  }
  return true;
}

}  // namespace gmpsched::core
