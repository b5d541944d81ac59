// What a comparison ran on.
#pragma once

#include <sys/utsname.h>

#include <fstream>
#include <string>

#include "gmpsched/os/cpu_count.hpp"

namespace gmpsched::lab {

// How many Ps can really run at once. Unlike a scheduler's default, it ignores GOMAXPROCS.
[[nodiscard]] inline std::size_t cores() {
  return os::usable_cores(os::cores_in_affinity_mask(), os::cgroup_cpu_quota(""));
}

namespace detail {

inline std::string describe_machine() {
  std::string description;
  std::ifstream cpuinfo("/proc/cpuinfo");
  for (std::string line; description.empty() && std::getline(cpuinfo, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) {
      description = line.substr(colon + 2) + ", ";
    }
  }
  utsname system{};
  ::uname(&system);
  return description + system.machine + ", " + system.sysname + " " + system.release;
}

inline std::string describe_compiler() {
#ifdef __clang__
  std::string description = __VERSION__;
#else
  std::string description = "GCC " __VERSION__;
#endif
#ifndef __OPTIMIZE__
  description += ", unoptimised";
#endif
  return description;
}

}  // namespace detail

struct environment {
  std::string machine = detail::describe_machine();
  std::size_t cores = lab::cores();
  std::string compiler = detail::describe_compiler();
};

}  // namespace gmpsched::lab
