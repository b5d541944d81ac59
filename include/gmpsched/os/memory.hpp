// Memory straight from the kernel. The scheduler cannot use the allocator, whose lock a preempted
// goroutine may hold.
#pragma once

#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>

#include "gmpsched/os/errno.hpp"

namespace gmpsched::os {

inline constexpr std::size_t cache_line = 64;
inline constexpr std::size_t huge_page = std::size_t{2} << 20;

inline std::size_t page_size() noexcept { return static_cast<std::size_t>(::getpagesize()); }

constexpr std::size_t round_up(std::size_t size, std::size_t unit) noexcept {
  return (size + unit - 1) / unit * unit;
}

namespace detail {

#if defined(__linux__)
inline constexpr int stack_flags = MAP_NORESERVE | MAP_STACK;
inline constexpr int advice_dense = MADV_HUGEPAGE;
inline constexpr int advice_sparse = MADV_NOHUGEPAGE;
inline constexpr int advice_discard = MADV_DONTNEED;
#else
inline constexpr int stack_flags = 0;  // FreeBSD's MAP_STACK makes one stack that grows down
inline constexpr int advice_dense = MADV_NORMAL;
inline constexpr int advice_sparse = MADV_NORMAL;
inline constexpr int advice_discard = MADV_FREE;  // MADV_DONTNEED would keep the contents
#endif

inline std::byte* map(std::size_t size, int flags, int advice) noexcept {
  const errno_keeper keeper;
  void* const memory =
      ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
  if (memory == MAP_FAILED) {
    return nullptr;
  }
  ::madvise(memory, size, advice);
  return static_cast<std::byte*>(memory);
}

}  // namespace detail

using memory_range = iovec;

// Zeroed memory that will be used densely, or null.
inline std::byte* map_slab(std::size_t size) noexcept {
  return detail::map(size, 0, size >= huge_page ? detail::advice_dense : MADV_NORMAL);
}

// Address space of which little will be touched, or null.
inline std::byte* map_stacks(std::size_t size) noexcept {
  return detail::map(size, detail::stack_flags, detail::advice_sparse);
}

inline void unmap(void* memory, std::size_t size) noexcept {
  const errno_keeper keeper;
  ::munmap(memory, size);
}

// Gives the pages back and keeps the addresses, with any guard among them. The contents are lost.
inline void discard(void* memory, std::size_t size) noexcept {
  const errno_keeper keeper;
  ::madvise(memory, size, detail::advice_discard);
}

}  // namespace gmpsched::os
