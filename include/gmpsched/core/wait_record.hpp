// The one record behind every wait: channel, select, lock, timer, socket and cancellation.
//
// The waiter arms its record, shows it to whoever might end the wait, and parks. Each of those
// tries to claim it, and exactly one succeeds. The winner alone completes the operation and makes
// the waiter runnable, so a value is never both delivered and cancelled. Before the waiter arms the
// record again, it withdraws it from all the losers, each under that loser's lock.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace gmpsched::core {

// How a wait ended. Values from `signalled` up also say which case of a select won.
enum class outcome : std::uintptr_t { expired, cancelled, retry, signalled };

constexpr outcome signalled_case(std::size_t index) noexcept {
  return static_cast<outcome>(static_cast<std::uintptr_t>(outcome::signalled) + index);
}

constexpr bool is_signalled(outcome result) noexcept { return result >= outcome::signalled; }

constexpr std::size_t case_index(outcome result) noexcept {
  return static_cast<std::uintptr_t>(result) - static_cast<std::uintptr_t>(outcome::signalled);
}

template <class Platform>
class basic_wait_record {
 public:
  // Only the waiter arms. `canceller` is the one object that may cancel this wait, or null.
  void arm(const void* canceller) noexcept {
    word_.store(armed_for(canceller), std::memory_order_release);
  }

  [[nodiscard]] bool armed() const noexcept {
    return (word_.load(std::memory_order_relaxed) & armed_bit) != 0;
  }

  // Returns whether the caller is the winner.
  bool claim(outcome result) noexcept {
    const std::uintptr_t seen = word_.load(std::memory_order_relaxed);
    return (seen & armed_bit) != 0 && decide(seen, result);
  }

  // A canceller is not withdrawn from between waits, so it wins only one that was armed for it.
  bool claim_cancelled(const void* canceller) noexcept {
    return decide(armed_for(canceller), outcome::cancelled);
  }

  [[nodiscard]] outcome result() const noexcept {
    return static_cast<outcome>(word_.load(std::memory_order_acquire) >> 1);
  }

 private:
  static constexpr std::uintptr_t armed_bit = 1;

  static std::uintptr_t armed_for(const void* canceller) noexcept {
    return reinterpret_cast<std::uintptr_t>(canceller) | armed_bit;
  }

  bool decide(std::uintptr_t expected, outcome result) noexcept {
    return word_.compare_exchange_strong(expected, static_cast<std::uintptr_t>(result) << 1,
                                         std::memory_order_acq_rel, std::memory_order_relaxed);
  }

  // Armed: the canceller's address with the low bit set. Otherwise: the outcome, shifted left.
  typename Platform::template atomic<std::uintptr_t> word_{0};
};

}  // namespace gmpsched::core
