// See os/process.hpp.
#pragma once

#if defined(__FreeBSD__)

#include <sys/param.h>  // first: the others rely on it

#include <sys/cpuset.h>
#include <sys/proc.h>
#include <sys/sysctl.h>
#include <sys/user.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

#include "gmpsched/os/errno.hpp"
#include "gmpsched/os/mapped_array.hpp"

namespace gmpsched::os {

inline std::size_t cores_in_affinity_mask() noexcept {
  cpuset_t mask{};
  if (::cpuset_getaffinity(CPU_LEVEL_WHICH, CPU_WHICH_PID, -1, sizeof mask, &mask) != 0) {
    return 1;
  }
  return static_cast<std::size_t>(CPU_COUNT(&mask));
}

// Fills the start of `room`, and returns that part.
inline std::span<kinfo_proc> describe_process(int what, std::span<kinfo_proc> room) noexcept {
  const errno_keeper keeper;
  const std::array<int, 4> name{CTL_KERN, KERN_PROC, what, ::getpid()};
  std::size_t size = room.size_bytes();
  const bool described =
      ::sysctl(name.data(), name.size(), room.data(), &size, nullptr, 0) == 0 || errno == ENOMEM;
  return room.first(described ? size / sizeof(kinfo_proc) : 0);
}

inline std::size_t count_threads() noexcept {
  kinfo_proc process{};
  describe_process(KERN_PROC_PID, {&process, 1});
  return static_cast<std::size_t>(process.ki_numthreads);
}

// Whether it is on a core or waiting for one. The kernel describes all the threads or none.
inline bool thread_is_runnable(long id) noexcept {
  mapped_array<kinfo_proc> room;
  return room.reserve(count_threads() + 1) &&
         std::ranges::any_of(
             describe_process(KERN_PROC_PID | KERN_PROC_INC_THREAD, {&room[0], room.size()}),
             [id](const kinfo_proc& one) { return one.ki_tid == id && one.ki_stat == SRUN; });
}

}  // namespace gmpsched::os

#endif
