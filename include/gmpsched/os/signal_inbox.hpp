// Carries signals from their handler to a thread that waits for them.
#pragma once

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstddef>
#include <cstdint>

#include "gmpsched/os/event.hpp"

namespace gmpsched::os {

// One bit for each signal.
using signal_set = std::uint64_t;

inline constexpr int highest_signal = 64;

constexpr signal_set signal_bit(int signal) noexcept { return signal_set{1} << (signal - 1); }

// A handler cannot lock, so inboxes are in a fixed table and are never freed. Each belongs to one
// process, which leaves a forked child's signals to their earlier handlers.
class [[gnu::visibility("default")]] signal_inbox {
 public:
  static constexpr std::size_t most = 64;

  // Null if all are taken.
  static signal_inbox* open(signal_set wanted) noexcept {
    for (signal_inbox& inbox : table()) {
      if (pid_t nobody = 0; inbox.owner_.compare_exchange_strong(nobody, ::getpid())) {
        inbox.pending_ = 0;
        inbox.wanted_ = wanted;
        return &inbox;
      }
    }
    return nullptr;
  }

  // A `signal_filter`.
  static bool deliver(const siginfo_t& info) noexcept {
    const signal_set arrived = signal_bit(info.si_signo);
    bool delivered = false;
    for (signal_inbox& inbox : table()) {
      if ((inbox.wanted_ & arrived) != 0 && inbox.is_ours()) {
        inbox.pending_ |= arrived;
        inbox.changed_.notify();
        delivered = true;
      }
    }
    return delivered;
  }

  [[nodiscard]] bool is_ours() const noexcept { return owner_ == ::getpid(); }

  // Waits for signals, and takes them all. Returns none once it has been shut.
  signal_set wait() noexcept {
    while (const signal_set wanted = wanted_) {
      // A late handler may have left something that an earlier owner wanted.
      if (const signal_set arrived = pending_.exchange(0) & wanted) {
        return arrived;
      }
      changed_.wait_until(never);
    }
    return 0;
  }

  void shut() noexcept {
    wanted_ = 0;
    changed_.notify();
  }

  // Once it is shut and nobody waits.
  void release() noexcept { owner_ = 0; }

 private:
  static std::array<signal_inbox, most>& table() noexcept {
    static constinit std::array<signal_inbox, most> inboxes;
    return inboxes;
  }

  std::atomic<pid_t> owner_{0};
  std::atomic<signal_set> wanted_{0};
  std::atomic<signal_set> pending_{0};
  event changed_;
};

}  // namespace gmpsched::os
