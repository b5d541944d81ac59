// See os/thread_handle.hpp. A signal is sent at once. It carries no value, so a flag says that it
// is the library's.
#pragma once

#if defined(__FreeBSD__) || defined(__APPLE__)

#include <pthread.h>

#include <atomic>
#include <csignal>

#include "gmpsched/os/freebsd/kernel_thread.hpp"
#include "gmpsched/os/macos/kernel_thread.hpp"
#include "gmpsched/os/report.hpp"

namespace gmpsched::os {

class [[gnu::visibility("default")]] watched_thread : public kernel_thread {
 public:
  void open(int signal) noexcept {
    become_this_thread();
    signal_ = signal;
    signalled_ = false;
    ::pthread_setspecific(own_key, this);
  }

  // The key stays set, for a signal that is still on its way.
  static void close() noexcept {}

  [[nodiscard]] static bool interrupts_only_running_code() noexcept { return false; }

  // One signal at a time: a second would find the flag taken, and pass for the program's.
  void interrupt() noexcept {
    if (!signalled_.exchange(true)) {
      send(signal_);
    }
  }

  static bool sent(const siginfo_t& /*info*/) noexcept {
    auto* const self = static_cast<watched_thread*>(::pthread_getspecific(own_key));
    return self != nullptr && self->signalled_.exchange(false);
  }

 private:
  // The handler runs on the program's threads too, where a thread_local's first use may allocate.
  static inline const pthread_key_t own_key = [] {
    pthread_key_t key{};
    if (::pthread_key_create(&key, nullptr) != 0) {
      (report() << "gmpsched: the process has no pthread key left").abort();
    }
    return key;
  }();

  std::atomic<bool> signalled_{false};
  int signal_ = 0;
};

}  // namespace gmpsched::os

#endif
