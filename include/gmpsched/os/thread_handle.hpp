// How sysmon watches a thread and interrupts it.
#pragma once

#include <pthread.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <ctime>

#include "gmpsched/os/clock.hpp"
#include "gmpsched/os/procfs.hpp"
#include "gmpsched/os/signal.hpp"
#include "gmpsched/os/syscall.hpp"

namespace gmpsched::os {

class thread_handle {
 public:
  // Called by the thread itself. `signal` is 0 if it will never be interrupted.
  void open(int signal) noexcept {
    signal_stack_.install();
    unblock_signal(SIGSEGV);
    clockid_t clock{};
    ::pthread_getcpuclockid(::pthread_self(), &clock);
    cpu_clock_.store(clock, std::memory_order_relaxed);
    const auto own_id = static_cast<pid_t>(system_call(SYS_gettid));
    id_.store(own_id, std::memory_order_relaxed);
    signal_ = signal;
    if (signal != 0) {
      unblock_signal(signal);
      create_timer();
    }
  }

  void close() noexcept {
    if (has_timer_) {
      system_call(SYS_timer_delete, timer_);
    }
    signal_stack_.uninstall();
  }

  // 0 if the thread has ended.
  [[nodiscard]] nanos cpu_time() const noexcept {
    return read_clock(cpu_clock_.load(std::memory_order_relaxed));
  }

  // For a thread whose CPU clock has stopped: is it blocked, or only waiting for a core?
  [[nodiscard]] bool waits_for_core() const noexcept { return thread_is_runnable(id()); }

  [[nodiscard]] pid_t id() const noexcept { return id_.load(std::memory_order_relaxed); }

  // A timer on the thread's CPU clock fires only once the thread runs, on its way back to user
  // mode, so it interrupts no system call. Without one, the signal is sent at once.
  [[nodiscard]] bool interrupts_only_running_code() const noexcept { return has_timer_; }

  // The thread must not have called close().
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

  alternate_stack signal_stack_;
  // Atomic because sysmon may still be reading them when a new thread takes the handle over.
  std::atomic<clockid_t> cpu_clock_{};
  std::atomic<pid_t> id_{};
  int signal_ = 0;
  int timer_ = 0;
  bool has_timer_ = false;
};

}  // namespace gmpsched::os
