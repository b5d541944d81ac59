// Keeps `errno` right in a function whose goroutine changes thread.
//
// libc declares `__errno_location` const, so a compiler calls it once and keeps the old thread's
// address. Two things hide it behind a thunk that the compiler cannot see through: a new `errno`
// macro, and an inline definition that also reaches code included before this header.
// FreeBSD and macOS need neither: their `__error` is not const.
#pragma once

#include <cerrno>

#include "gmpsched/os/assembly.hpp"

#if defined(__linux__) && !defined(GMPSCHED_NO_ERRNO_MACRO)

#if defined(__x86_64__)
GMPSCHED_ASSEMBLY_FUNCTION("gmpsched_errno_address", "endbr64\njmp __errno_location@PLT\n");
#else
GMPSCHED_ASSEMBLY_FUNCTION("gmpsched_errno_address", "hint 34\nb __errno_location\n");
#endif

extern "C" {

int* gmpsched_errno_address() noexcept;

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): libc's name
[[gnu::gnu_inline, gnu::always_inline]] extern inline int* __errno_location() noexcept(
    noexcept(errno)) {
  return gmpsched_errno_address();
}
}

#undef errno
#define errno (*gmpsched_errno_address())  // NOLINT(readability-identifier-naming)

#endif

namespace gmpsched::os {

// The library's own system calls must not show in the user's `errno`.
class errno_keeper {
 public:
  errno_keeper() = default;
  errno_keeper(const errno_keeper&) = delete;
  errno_keeper& operator=(const errno_keeper&) = delete;
  ~errno_keeper() { errno = saved_; }

 private:
  int saved_ = errno;
};

}  // namespace gmpsched::os
