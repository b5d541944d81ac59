// Sleeping on a word of memory. See os/event.hpp.
#pragma once

#if defined(__APPLE__)

#include <cstdint>

#include "gmpsched/os/clock.hpp"

namespace gmpsched::os {

// libSystem exports these, from macOS 11, but no header declares them. The public functions that
// wrap them need macOS 14.4.
extern "C" {
int __ulock_wait2(std::uint32_t operation, void* word, std::uint64_t value,
                  std::uint64_t nanoseconds, std::uint64_t unused);
int __ulock_wake(std::uint32_t operation, void* word, std::uint64_t unused);
}

// UL_COMPARE_AND_WAIT, with ULF_NO_ERRNO.
inline constexpr std::uint32_t ulock_operation = 1U | (1U << 24U);

inline void wake_one(void* word) noexcept { __ulock_wake(ulock_operation, word, 0); }

inline bool sleep_while(void* word, std::uint32_t value, nanos deadline) noexcept {
  const nanos start = now();
  if (deadline <= start) {
    return false;
  }
  const nanos length = deadline == never ? 0 : deadline - start;  // 0 is for ever
  __ulock_wait2(ulock_operation, word, value, static_cast<std::uint64_t>(length), 0);
  return true;
}

}  // namespace gmpsched::os

#endif
