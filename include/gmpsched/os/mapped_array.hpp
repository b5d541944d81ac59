// An array that can grow where the allocator must not be called.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

#include "gmpsched/os/memory.hpp"

namespace gmpsched::os {

template <class T>
class mapped_array {
  static_assert(std::is_trivial_v<T>);

 public:
  mapped_array() = default;
  mapped_array(const mapped_array&) = delete;
  mapped_array& operator=(const mapped_array&) = delete;
  ~mapped_array() { release(items_); }

  [[nodiscard]] std::size_t size() const noexcept { return items_.size(); }
  T& operator[](std::size_t index) noexcept { return items_[index]; }

  void swap(mapped_array& other) noexcept { std::swap(items_, other.items_); }

  // Makes size() at least `count`. New items are zero. Returns false if memory has run out.
  bool reserve(std::size_t count) noexcept {
    if (count <= size()) {
      return true;
    }
    const std::size_t new_size = std::max(2 * count, page_size() / item_size);
    auto* const memory = reinterpret_cast<T*>(map_slab(new_size * item_size));
    if (memory == nullptr) {
      return false;
    }
    std::copy(items_.begin(), items_.end(), memory);
    release(std::exchange(items_, {memory, new_size}));
    return true;
  }

 private:
  // NOLINTNEXTLINE(bugprone-sizeof-expression): the items may be pointers
  static constexpr std::size_t item_size = sizeof(T);

  static void release(std::span<T> items) noexcept {
    if (!items.empty()) {
      unmap(static_cast<void*>(items.data()), items.size_bytes());
    }
  }

  std::span<T> items_;
};

}  // namespace gmpsched::os
