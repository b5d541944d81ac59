// A thread as the kernel knows it. See os/thread_handle.hpp.
#pragma once

#if defined(__APPLE__)

#include <mach/thread_info.h>
#include <pthread.h>

#include <atomic>
#include <cstdint>

#include "gmpsched/os/clock.hpp"
#include "gmpsched/os/errno.hpp"
#include "gmpsched/os/macos/process.hpp"

namespace gmpsched::os {

// The system call behind pthread_kill, which first takes the lock of the list of threads. A
// preempted goroutine may hold that.
extern "C" int __pthread_kill(mach_port_t thread, int signal);

class kernel_thread {
 public:
  [[nodiscard]] long id() const noexcept { return static_cast<long>(id_.load()); }

  [[nodiscard]] bool waits_for_core() const noexcept {
    const auto info = describe_thread(id_);
    return info && info->pth_run_state == TH_STATE_RUNNING;
  }

  [[nodiscard]] nanos cpu_time() const noexcept {
    const auto info = describe_thread(id_);
    return info ? static_cast<nanos>(info->pth_user_time + info->pth_system_time) : 0;
  }

 protected:
  void become_this_thread() noexcept {
    std::uint64_t own_id = 0;
    ::pthread_threadid_np(nullptr, &own_id);
    id_ = own_id;
    port_ = ::pthread_mach_thread_np(::pthread_self());
  }

  void send(int signal) const noexcept {
    const errno_keeper keeper;
    __pthread_kill(port_, signal);
  }

 private:
  // Atomic because sysmon may still be reading it when a new thread takes the handle over.
  std::atomic<std::uint64_t> id_{};
  mach_port_t port_{};
};

}  // namespace gmpsched::os

#endif
