// See os/thread.hpp.
#pragma once

#if defined(__linux__)

#include <pthread.h>

namespace gmpsched::os {

struct native_thread {
  void started(const char* name) const noexcept { ::pthread_setname_np(handle, name); }
  [[nodiscard]] bool try_join() const noexcept {
    return ::pthread_tryjoin_np(handle, nullptr) == 0;
  }

  pthread_t handle{};
};

}  // namespace gmpsched::os

#endif
