// See os/process.hpp.
#pragma once

#if defined(__linux__)

#include <linux/membarrier.h>
#include <sched.h>

#include <array>
#include <cstddef>
#include <cstdlib>

#include "gmpsched/os/linux/procfs.hpp"
#include "gmpsched/os/linux/syscall.hpp"

namespace gmpsched::os {

inline std::size_t cores_in_affinity_mask() noexcept {
  std::array<cpu_set_t, 8> mask{};  // the kernel refuses a mask smaller than its own
  if (::sched_getaffinity(0, sizeof mask, mask.data()) != 0) {
    return 1;
  }
  return static_cast<std::size_t>(CPU_COUNT_S(sizeof mask, mask.data()));
}

inline const char* trusted_variable(const char* name) noexcept { return ::secure_getenv(name); }

inline bool enable_process_fence() noexcept {
  return system_call(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
}

inline bool process_fence() noexcept {
  return system_call(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0;
}

}  // namespace gmpsched::os

#endif
