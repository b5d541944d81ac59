// See os/thread.hpp.
#pragma once

#if defined(__APPLE__)

#include <pthread.h>

#include <cstdint>

#include "gmpsched/os/macos/process.hpp"

namespace gmpsched::os {

struct native_thread {
  // It stays unnamed: a thread can name only itself.
  void started(const char* /*name*/) noexcept {
    id = 0;  // which no thread has, in case it has ended already
    ::pthread_threadid_np(handle, &id);
  }

  [[nodiscard]] bool try_join() const noexcept {
    return !describe_thread(id) && ::pthread_join(handle, nullptr) == 0;
  }

  pthread_t handle{};
  std::uint64_t id = 0;
};

}  // namespace gmpsched::os

#endif
