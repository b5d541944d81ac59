// Only Linux has marks in the page table, so every guard here is made with `mprotect`.
#pragma once

#if defined(__FreeBSD__) || defined(__APPLE__)

#include <span>

#include "gmpsched/os/memory.hpp"

namespace gmpsched::os {

inline bool guard_marks_work() noexcept { return false; }
inline bool mark_guards(std::span<const memory_range> /*guards*/) noexcept { return false; }

// The pages come with their first faults instead.
inline void prefault(std::span<const memory_range> /*ranges*/) noexcept {}

}  // namespace gmpsched::os

#endif
