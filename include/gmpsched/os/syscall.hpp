// System calls that libc has no function for.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include "gmpsched/os/errno.hpp"

namespace gmpsched::os {

// Returns the result, or the negated error number. Leaves `errno` alone.
template <class... Arguments>
long system_call(long number, Arguments... arguments) noexcept {
  const errno_keeper keeper;
  const long result = ::syscall(number, arguments...);
  return result < 0 ? -errno : result;
}

}  // namespace gmpsched::os
