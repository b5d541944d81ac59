// See os/process.hpp.
#pragma once

#if defined(__APPLE__)

#include <libproc.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "gmpsched/os/errno.hpp"

namespace gmpsched::os {

// There is no mask, so these are all the cores.
inline std::size_t cores_in_affinity_mask() noexcept {
  return static_cast<std::size_t>(std::max(::sysconf(_SC_NPROCESSORS_ONLN), 1L));
}

// Not Mach's thread_info: a call from a signal handler would share its reply port with any call
// that the signal interrupted.
template <class Info>
std::optional<Info> describe(int what, std::uint64_t which) noexcept {
  const errno_keeper keeper;
  Info info{};
  const bool described = ::proc_pidinfo(::getpid(), what, which, &info, sizeof info) > 0;
  return described ? std::optional(info) : std::nullopt;
}

inline std::size_t count_threads() noexcept {
  const auto task = describe<proc_taskinfo>(PROC_PIDTASKINFO, 0);
  return task ? static_cast<std::size_t>(task->pti_threadnum) : 0;
}

// Null once it has ended. An id is never used again.
inline std::optional<proc_threadinfo> describe_thread(std::uint64_t id) noexcept {
  return describe<proc_threadinfo>(PROC_PIDTHREADID64INFO, id);
}

}  // namespace gmpsched::os

#endif
