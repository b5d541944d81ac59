// Sleeping on a word of memory. See os/event.hpp.
#pragma once

#if defined(__FreeBSD__)

#include <sys/types.h>
#include <sys/umtx.h>

#include <cstdint>

#include "gmpsched/os/clock.hpp"
#include "gmpsched/os/errno.hpp"

namespace gmpsched::os {

inline void wake_one(void* word) noexcept {
  const errno_keeper keeper;
  ::_umtx_op(word, UMTX_OP_WAKE_PRIVATE, 1, nullptr, nullptr);
}

inline bool sleep_while(void* word, std::uint32_t value, nanos deadline) noexcept {
  const errno_keeper keeper;
  _umtx_time time{._timeout = to_timespec(deadline > 0 ? deadline : 0),
                  ._flags = UMTX_ABSTIME,
                  ._clockid = monotonic_clock};
  // The size of the time goes where other operations take an address.
  void* const size = deadline == never ? nullptr : reinterpret_cast<void*>(sizeof time);
  return ::_umtx_op(word, UMTX_OP_WAIT_UINT_PRIVATE, value, size,
                    size != nullptr ? &time : nullptr) == 0 ||
         errno != ETIMEDOUT;
}

}  // namespace gmpsched::os

#endif
