// Fetching memory ahead of a write. The addresses need not be valid.
#pragma once

#include <cstddef>
#include <cstdint>

#include "gmpsched/os/memory.hpp"

namespace gmpsched::os {

inline void prefetch_line(std::uintptr_t address) noexcept {
#if defined(__x86_64__)
  // Without -mprfchw the builtin fetches for reading, which leaves the line shared.
  asm volatile("prefetchw (%0)" : : "r"(address));
#else
  __builtin_prefetch(reinterpret_cast<const void*>(address), 1);
#endif
}

inline void prefetch(const void* start, std::size_t size) noexcept {
#pragma GCC unroll 4
  for (std::size_t offset = 0; offset < size; offset += cache_line) {
    prefetch_line(reinterpret_cast<std::uintptr_t>(start) + offset);
  }
}

}  // namespace gmpsched::os
