// How many cores this process may use.
#pragma once

#include <sched.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstddef>
#include <cstdlib>
#include <optional>
#include <string_view>

#include "gmpsched/os/cgroup.hpp"

namespace gmpsched::os {

inline std::size_t cores_in_affinity_mask() noexcept {
  std::array<cpu_set_t, 8> mask{};  // the kernel refuses a mask smaller than its own
  if (::sched_getaffinity(0, sizeof mask, mask.data()) != 0) {
    return 1;
  }
  return static_cast<std::size_t>(CPU_COUNT_S(sizeof mask, mask.data()));
}

// As in Go: a quota is rounded up, and never brings the count below 2.
inline std::size_t usable_cores(std::size_t cores, std::optional<double> quota) noexcept {
  if (!quota || *quota >= static_cast<double>(cores)) {
    return cores;
  }
  auto allowed = static_cast<std::size_t>(*quota);
  if (static_cast<double>(allowed) < *quota) {
    ++allowed;
  }
  return std::min(cores, std::max<std::size_t>(allowed, 2));
}

// GOMAXPROCS if it is a positive number, else what the affinity mask and the cgroups allow.
inline std::size_t default_procs() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is no other way to read the environment
  if (const char* const variable = std::getenv("GOMAXPROCS")) {
    if (const std::optional<std::size_t> procs = parse_positive(variable)) {
      return *procs;
    }
  }
  return usable_cores(cores_in_affinity_mask(), cgroup_cpu_quota(""));
}

}  // namespace gmpsched::os
