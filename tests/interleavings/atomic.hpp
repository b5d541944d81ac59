// As much of std::atomic as the library uses, on the checker's words.
#pragma once

#include <atomic>
#include <cstdint>
#include <type_traits>

#include "checker.hpp"

namespace interleavings {

template <class T>
class atomic {
 public:
  atomic() = default;
  explicit atomic(T initial) : word_(encode(initial)) {}

  [[nodiscard]] T load(std::memory_order order, site where = site::current()) const {
    return decode(word_.load(order, where));
  }

  void store(T value, std::memory_order order, site where = site::current()) {
    word_.store(encode(value), order, where);
  }

  T exchange(T value, std::memory_order order, site where = site::current()) {
    return decode(word_.modify(word::operation::exchange, encode(value), order, where));
  }

  T fetch_add(T amount, std::memory_order order, site where = site::current()) {
    return decode(word_.modify(word::operation::add, encode(amount), order, where));
  }

  T fetch_sub(T amount, std::memory_order order, site where = site::current()) {
    return decode(word_.modify(word::operation::add, 0 - encode(amount), order, where));
  }

  T fetch_and(T bits, std::memory_order order, site where = site::current()) {
    return decode(word_.modify(word::operation::bit_and, encode(bits), order, where));
  }

  T fetch_or(T bits, std::memory_order order, site where = site::current()) {
    return decode(word_.modify(word::operation::bit_or, encode(bits), order, where));
  }

  bool compare_exchange_weak(T& expected, T desired, std::memory_order success,
                             std::memory_order failure, site where = site::current()) {
    return compare_exchange(expected, desired, true, success, failure, where);
  }

  bool compare_exchange_strong(T& expected, T desired, std::memory_order success,
                               std::memory_order failure, site where = site::current()) {
    return compare_exchange(expected, desired, false, success, failure, where);
  }

 private:
  static std::uint64_t encode(T value) {
    if constexpr (std::is_pointer_v<T>) {
      return reinterpret_cast<std::uintptr_t>(value);
    } else {
      return static_cast<std::uint64_t>(value);
    }
  }

  static T decode(std::uint64_t bits) {
    if constexpr (std::is_pointer_v<T>) {
      return reinterpret_cast<T>(bits);
    } else {
      return static_cast<T>(bits);
    }
  }

  bool compare_exchange(T& expected, T desired, bool weak, std::memory_order success,
                        std::memory_order failure, site where) {
    std::uint64_t seen = encode(expected);
    const bool exchanged =
        word_.compare_exchange(seen, encode(desired), weak, success, failure, where);
    expected = decode(seen);
    return exchanged;
  }

  word word_;
};

}  // namespace interleavings
