// How many cores this process may use.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdlib>
#include <optional>
#include <string_view>

#include "gmpsched/os/cgroup.hpp"
#include "gmpsched/os/process.hpp"

namespace gmpsched::os {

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
