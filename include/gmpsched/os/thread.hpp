// A thread that is started without exceptions. Each system defines `native_thread`:
//   handle
//   started(name)  follows pthread_create
//   try_join()     never waits for the thread's thread-local destructors
#pragma once

#include <pthread.h>

#include <system_error>

#include "gmpsched/os/freebsd/thread.hpp"
#include "gmpsched/os/linux/thread.hpp"
#include "gmpsched/os/macos/thread.hpp"

namespace gmpsched::os {

class thread {
 public:
  [[nodiscard]] std::errc start(const char* name, void* (*body)(void*), void* argument) noexcept {
    const int error = ::pthread_create(&native_.handle, nullptr, body, argument);
    joinable_ = error == 0;
    if (joinable_) {
      native_.started(name);
    }
    return static_cast<std::errc>(error);
  }

  // These three do nothing unless a thread was started.
  void join() noexcept {
    if (joinable_) {
      ::pthread_join(native_.handle, nullptr);
      joinable_ = false;
    }
  }

  // Returns false if the thread has not ended yet.
  bool try_join() noexcept {
    joinable_ = joinable_ && !native_.try_join();
    return !joinable_;
  }

  void detach() noexcept {
    if (joinable_) {
      ::pthread_detach(native_.handle);
      joinable_ = false;
    }
  }

 private:
  native_thread native_;
  bool joinable_ = false;
};

}  // namespace gmpsched::os
