// System calls that bypass libc, and with it cancellation points and sanitizers.
#pragma once

#if defined(__linux__)

#include <sys/syscall.h>
#include <unistd.h>

#include <cstddef>

#include "gmpsched/os/errno.hpp"

namespace gmpsched::os {

// Returns the result, or the negated error number. Leaves `errno` alone.
template <class... Arguments>
long system_call(long number, Arguments... arguments) noexcept {
  const errno_keeper keeper;
  const long result = ::syscall(number, arguments...);
  return result < 0 ? -errno : result;
}

inline void write_quietly(int fd, const void* data, std::size_t size) noexcept {
  system_call(SYS_write, fd, data, size);
}

inline void read_quietly(int fd, void* data, std::size_t size) noexcept {
  system_call(SYS_read, fd, data, size);
}

inline bool protect(void* memory, std::size_t size, int access) noexcept {
  return system_call(SYS_mprotect, memory, size, access) == 0;
}

inline void yield_thread() noexcept { system_call(SYS_sched_yield); }

}  // namespace gmpsched::os

#endif
