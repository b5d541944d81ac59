// The two ways to make memory fault: marks in the page table (Linux 6.13), which cost nothing to
// keep, and `mprotect`, where each guard uses two of the process's 65,530 mappings.
#pragma once

#include <sys/mman.h>

#include <csignal>

#include "gmpsched/os/bsd/guard_marks.hpp"
#include "gmpsched/os/linux/guard_marks.hpp"
#include "gmpsched/os/memory.hpp"
#include "gmpsched/os/syscall.hpp"

namespace gmpsched::os {

// What touching a guard raises.
#if defined(__APPLE__)
inline constexpr int guard_signal = SIGBUS;
#else
inline constexpr int guard_signal = SIGSEGV;
#endif

inline bool protect_guard(memory_range guard) noexcept {
  return protect(guard.iov_base, guard.iov_len, PROT_NONE);
}

inline void unprotect_guard(memory_range guard) noexcept {
  protect(guard.iov_base, guard.iov_len, PROT_READ | PROT_WRITE);
}

}  // namespace gmpsched::os
