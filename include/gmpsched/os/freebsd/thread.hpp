// See os/thread.hpp.
#pragma once

#if defined(__FreeBSD__)

#include <pthread.h>
#include <pthread_np.h>

namespace gmpsched::os {

struct native_thread {
  void started(const char* name) const noexcept { ::pthread_set_name_np(handle, name); }

  [[nodiscard]] bool try_join() const noexcept {
    return ::pthread_peekjoin_np(handle, nullptr) == 0 && ::pthread_join(handle, nullptr) == 0;
  }

  pthread_t handle{};
};

}  // namespace gmpsched::os

#endif
