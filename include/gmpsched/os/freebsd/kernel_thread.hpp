// A thread as the kernel knows it. See os/thread_handle.hpp.
#pragma once

#if defined(__FreeBSD__)

#include <pthread.h>
#include <pthread_np.h>
#include <sys/thr.h>

#include <atomic>
#include <ctime>

#include "gmpsched/os/clock.hpp"
#include "gmpsched/os/errno.hpp"
#include "gmpsched/os/freebsd/process.hpp"

namespace gmpsched::os {

class kernel_thread {
 public:
  [[nodiscard]] long id() const noexcept { return id_.load(std::memory_order_relaxed); }
  [[nodiscard]] bool waits_for_core() const noexcept { return thread_is_runnable(id()); }

  [[nodiscard]] nanos cpu_time() const noexcept {
    return read_clock(cpu_clock_.load(std::memory_order_relaxed));
  }

 protected:
  void become_this_thread() noexcept {
    clockid_t clock{};
    ::pthread_getcpuclockid(::pthread_self(), &clock);
    cpu_clock_.store(clock, std::memory_order_relaxed);
    id_.store(::pthread_getthreadid_np(), std::memory_order_relaxed);
  }

  // Unlike pthread_kill, it takes no lock.
  void send(int signal) const noexcept {
    const errno_keeper keeper;
    ::thr_kill(id(), signal);
  }

 private:
  // Atomic because sysmon may still be reading them when a new thread takes the handle over.
  std::atomic<clockid_t> cpu_clock_{};
  std::atomic<long> id_{};
};

}  // namespace gmpsched::os

#endif
