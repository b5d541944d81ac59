// System calls that leave `errno` alone and are safe in a signal handler. Each system defines:
//   write_quietly, read_quietly  one attempt, whose failure is ignored
//   protect                      mprotect; returns whether it worked
//   yield_thread
#pragma once

#include "gmpsched/os/bsd/syscall.hpp"
#include "gmpsched/os/errno.hpp"
#include "gmpsched/os/linux/syscall.hpp"

namespace gmpsched::os {

// Returns the result, or the negated error number, which is never EINTR.
template <class Call>
long result_of_call(Call call) noexcept {
  int& error = errno;  // the thread does not change here
  const int saved = error;
  long result = 0;
  do {
    result = call();
  } while (result < 0 && error == EINTR);
  result = result < 0 ? -error : result;
  error = saved;
  return result;
}

}  // namespace gmpsched::os
