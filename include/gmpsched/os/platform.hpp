// The platform parameter: all that the scheduler, the policies and the wait record take from the
// machine. Another type with these members runs the same code on virtual threads or in a checker.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>

#include "gmpsched/os/clock.hpp"
#include "gmpsched/os/context.hpp"
#include "gmpsched/os/event.hpp"
#include "gmpsched/os/process.hpp"
#include "gmpsched/os/sanitizer.hpp"
#include "gmpsched/os/syscall.hpp"
#include "gmpsched/os/thread.hpp"
#include "gmpsched/os/thread_handle.hpp"

namespace gmpsched::os {

// Steps that take time on a virtual platform, where nothing else would.
enum class cost : std::uint8_t { call, spawn, context_switch, steal };

struct platform {
  template <class T>
  using atomic = std::atomic<T>;
  using event = os::event;
  using thread = os::thread;
  using thread_handle = os::thread_handle;
  using recursive_mutex = std::recursive_mutex;

  static constexpr bool is_virtual = false;

  static void charge(cost /*step*/) noexcept {}

  static nanos now() noexcept { return os::now(); }

  // For traces: quicker than the clock, in units that the reader works out.
  static std::uint64_t timestamp() noexcept { return read_cycle_counter(); }

  // 0 if it cannot be found out. ThreadSanitizer's own thread wakes nobody, and is left out.
  static std::size_t threads_in_process() noexcept {
    const std::size_t count = count_threads();
    return thread_sanitized && count > 0 ? count - 1 : count;
  }

  static void sleep_for(nanos length) noexcept { event().wait_until(later_by(now(), length)); }

  static std::uint64_t random_seed() noexcept { return static_cast<std::uint64_t>(now()); }

  // Orders earlier stores before later loads.
  static void fence() noexcept {
#if defined(GMPSCHED_TSAN)
    static std::atomic<int> stand_in;  // ThreadSanitizer has no fences
    const unobserved hidden;
    stand_in.fetch_add(1);
#elif defined(__x86_64__) && defined(__clang__)
    // What GCC emits. Clang's own choice, mfence, takes several times as long.
    asm volatile("lock orq $0, (%%rsp)" ::: "cc", "memory");
#else
    std::atomic_thread_fence(std::memory_order_seq_cst);
#endif
  }

  // A fence for the side that runs often. It costs nothing, and pairs only with heavy_fence().
  static void light_fence() noexcept { std::atomic_signal_fence(std::memory_order_seq_cst); }

  static bool enable_heavy_fence() noexcept { return enable_process_fence(); }

  // Makes every thread of the process run a fence. Returns false if it was refused.
  static bool heavy_fence() noexcept { return process_fence(); }

  // Burns time without touching shared memory.
  static void spin_for(nanos length) noexcept {
    const nanos end = later_by(now(), length);
    while (now() < end) {
      relax_cpu();
    }
  }

  // Waits for another thread to finish a few instructions. The pauses grow quickly, so that under
  // contention one core gets a long run with the cache line. Later the other thread is taken to be
  // off its core.
  [[gnu::noinline]] static void back_off(unsigned attempt) noexcept {
    constexpr unsigned spinning_attempts = 8;
    constexpr unsigned yielding_attempts = 64;
    if (attempt < spinning_attempts) {
      for (unsigned i = 0; i < 4U << attempt; ++i) {
        relax_cpu();
      }
    } else if (attempt < yielding_attempts) {
      yield_thread();
    } else {
      sleep_for(50 * microsecond);
    }
  }
};

}  // namespace gmpsched::os
