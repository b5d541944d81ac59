// See os/thread_handle.hpp.
#pragma once

#if defined(__linux__)

#include <pthread.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <ctime>

#include "gmpsched/os/clock.hpp"
#include "gmpsched/os/linux/procfs.hpp"
#include "gmpsched/os/linux/syscall.hpp"

namespace gmpsched::os {

class watched_thread {
 public:
  void open(int signal) noexcept {
    clockid_t clock{};
    ::pthread_getcpuclockid(::pthread_self(), &clock);
    cpu_clock_.store(clock, std::memory_order_relaxed);
    const auto own_id = static_cast<pid_t>(system_call(SYS_gettid));
    id_.store(own_id, std::memory_order_relaxed);
    signal_ = signal;
    if (signal != 0) {
      create_timer();
    }
  }

  void close() const noexcept {
    if (has_timer_) {
      system_call(SYS_timer_delete, timer_);
    }
  }

  [[nodiscard]] nanos cpu_time() const noexcept {
    return read_clock(cpu_clock_.load(std::memory_order_relaxed));
  }

  [[nodiscard]] bool waits_for_core() const noexcept { return thread_is_runnable(id()); }

  [[nodiscard]] pid_t id() const noexcept { return id_.load(std::memory_order_relaxed); }

  // A timer on the thread's CPU clock fires only once the thread runs, on its way back to user
  // mode, so it interrupts no system call. Without one, the signal is sent at once.
  [[nodiscard]] bool interrupts_only_running_code() const noexcept { return has_timer_; }

  void interrupt() noexcept {
    if (has_timer_) {
      const itimerspec soon{.it_interval = {}, .it_value = to_timespec(1)};
      system_call(SYS_timer_settime, timer_, 0, &soon, nullptr);
    } else {
      siginfo_t info{};
      info.si_signo = signal_;
      info.si_code = SI_QUEUE;
      info.si_value.sival_int = tag;
      system_call(SYS_rt_tgsigqueueinfo, ::getpid(), id(), signal_, &info);
    }
  }

  static bool sent(const siginfo_t& info) noexcept {
    return (info.si_code == SI_TIMER || info.si_code == SI_QUEUE) && info.si_value.sival_int == tag;
  }

 private:
  static constexpr int tag = 0x676d7073;  // tells our signals from the program's

  void create_timer() noexcept {
    // The kernel's `sigevent`. The C libraries disagree on the name of its thread field.
    struct {
      sigval value;
      int signal;
      int notify;
      pid_t thread;
      std::array<int, 11> padding;
    } request{{.sival_int = tag}, signal_, SIGEV_THREAD_ID, id(), {}};
    has_timer_ = system_call(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &request, &timer_) == 0;
  }

  // Atomic because sysmon may still be reading them when a new thread takes the handle over.
  std::atomic<clockid_t> cpu_clock_{};
  std::atomic<pid_t> id_{};
  int signal_ = 0;
  int timer_ = 0;
  bool has_timer_ = false;
};

}  // namespace gmpsched::os

#endif
