// Switching between stacks. A context is the stack pointer of suspended code.
#pragma once

#include <atomic>

#include "gmpsched/os/context_aarch64.hpp"
#include "gmpsched/os/context_x86_64.hpp"

namespace gmpsched::os {

// Where a context is saved. The switch writes it with release order, once the stack is free.
using context_slot = std::atomic<void*>;

extern "C" {

// Suspends the caller into `save` and resumes `target`, whose own call returns `message`.
void* gmpsched_switch_context(context_slot* save, void* target, void* message) noexcept;

// Suspends the caller into `save` and calls `entry(message)`, which must not return, on a new
// stack.
void* gmpsched_start_context(context_slot* save, void* stack_top, void* message,
                             void (*entry)(void*)) noexcept;
}

}  // namespace gmpsched::os
