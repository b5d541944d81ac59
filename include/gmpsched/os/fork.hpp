// Telling a process from the one that it was forked from.
#pragma once

#include <pthread.h>

#include <atomic>

namespace gmpsched::os {

// Differs between a process and each of its ancestors that has called it. `InChild` runs in every
// child forked afterwards.
template <void (*InChild)() noexcept>
unsigned fork_generation() noexcept {
  static std::atomic<unsigned> generation{0};
  [[maybe_unused]] static const int registered = ::pthread_atfork(nullptr, nullptr, [] {
    generation.fetch_add(1, std::memory_order_relaxed);
    InChild();
  });
  return generation.load(std::memory_order_relaxed);
}

}  // namespace gmpsched::os
