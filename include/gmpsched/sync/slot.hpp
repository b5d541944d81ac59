// One place in a channel's buffer.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <optional>
#include <type_traits>
#include <utility>

#include "gmpsched/core/blocking.hpp"

namespace gmpsched::detail {

// A value that is quick to copy and runs no user code, and so can move under the channel's lock.
template <class T>
concept plain_value = std::is_trivially_copyable_v<T> &&
                      std::is_trivially_move_constructible_v<T> && sizeof(T) <= 256;

// Any other value moves after the lock is released. The users of a slot then take a ticket under
// the lock, and go in that order.
class turnstile {
 public:
  std::uint32_t take_ticket() noexcept { return issued_++; }

  void await(std::uint32_t ticket) const noexcept {
    if (turn_.load(std::memory_order_acquire) != ticket) [[unlikely]] {
      await_slowly(ticket);
    }
  }

  void pass(std::uint32_t ticket) noexcept { turn_.store(ticket + 1, std::memory_order_release); }

 private:
  // The one before is in the middle of a move. If it was preempted there, it needs our P.
  [[gnu::noinline]] void await_slowly(std::uint32_t ticket) const noexcept {
    const core::thread_pin stay;
    const core::blocking_region blocking;
    for (unsigned attempt = 0; turn_.load(std::memory_order_acquire) != ticket; ++attempt) {
      os::platform::back_off(attempt);
    }
  }

  std::uint32_t issued_ = 0;
  std::atomic<std::uint32_t> turn_{0};
};

struct no_turnstile {
  static std::uint32_t take_ticket() noexcept { return 0; }
  static void await(std::uint32_t /*ticket*/) noexcept {}
  static void pass(std::uint32_t /*ticket*/) noexcept {}
};

template <class T>
class slot {
 public:
  std::uint32_t take_ticket() noexcept { return turnstile_.take_ticket(); }

  void put(std::uint32_t ticket, T& value) noexcept {
    turnstile_.await(ticket);
    new (storage_.data()) T(std::move(value));
    turnstile_.pass(ticket);
  }

  void take(std::uint32_t ticket, std::optional<T>& out) noexcept {
    turnstile_.await(ticket);
    out.emplace(std::move(value()));
    destroy_value();
    turnstile_.pass(ticket);
  }

  void destroy_value() noexcept { std::destroy_at(&value()); }

 private:
  T& value() noexcept { return *std::launder(reinterpret_cast<T*>(storage_.data())); }

  [[no_unique_address]] std::conditional_t<plain_value<T>, no_turnstile, turnstile> turnstile_;
  alignas(T) std::array<std::byte, sizeof(T)> storage_;
};

}  // namespace gmpsched::detail
