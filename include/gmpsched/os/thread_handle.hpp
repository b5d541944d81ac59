// How sysmon watches a thread and interrupts it. Each system defines `watched_thread`:
//   open(signal), close()           called by the thread; `signal` is 0 if it is never interrupted
//   id()                            the kernel's
//   cpu_time()                      0 if the thread has ended
//   waits_for_core()                if its CPU clock has stopped: is it runnable, or blocked?
//   interrupt()                     the thread must not have called close()
//   interrupts_only_running_code()  whether that leaves system calls alone
//   sent(info)                      in the handler, once: did the signal come from interrupt()?
#pragma once

#include "gmpsched/os/bsd/watched_thread.hpp"
#include "gmpsched/os/guard.hpp"
#include "gmpsched/os/linux/watched_thread.hpp"
#include "gmpsched/os/signal.hpp"

namespace gmpsched::os {

// Also makes the thread fit to take the library's signals.
class thread_handle : public watched_thread {
 public:
  void open(int signal) noexcept {
    signal_stack_.install();
    unblock_signal(guard_signal);
    if (signal != 0) {
      unblock_signal(signal);
    }
    watched_thread::open(signal);
  }

  void close() noexcept {
    watched_thread::close();
    signal_stack_.uninstall();
  }

 private:
  alternate_stack signal_stack_;
};

}  // namespace gmpsched::os
