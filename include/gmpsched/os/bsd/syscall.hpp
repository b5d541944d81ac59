// See os/syscall.hpp. They go through libc, which is the only stable interface on macOS.
#pragma once

#if defined(__FreeBSD__) || defined(__APPLE__)

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>

#include "gmpsched/os/errno.hpp"

namespace gmpsched::os {

inline void write_quietly(int fd, const void* data, std::size_t size) noexcept {
  const errno_keeper keeper;
  ::write(fd, data, size);
}

inline void read_quietly(int fd, void* data, std::size_t size) noexcept {
  const errno_keeper keeper;
  ::read(fd, data, size);
}

inline bool protect(void* memory, std::size_t size, int access) noexcept {
  const errno_keeper keeper;
  return ::mprotect(memory, size, access) == 0;
}

inline void yield_thread() noexcept { ::sched_yield(); }

}  // namespace gmpsched::os

#endif
