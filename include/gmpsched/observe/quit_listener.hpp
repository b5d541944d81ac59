// Passing SIGQUIT on to every scheduler that wants it.
#pragma once

#include <atomic>
#include <csignal>
#include <mutex>

#include "gmpsched/os/platform.hpp"
#include "gmpsched/os/signal.hpp"

namespace gmpsched::observe {

// The handler walks the list without a lock, so one that leaves waits for handlers to finish.
class [[gnu::visibility("default")]] quit_listener {
 public:
  explicit quit_listener(os::event& wakeup) : wakeup_(wakeup) {
    const std::lock_guard lock(list_lock);
    next_ = first.load();
    first = this;
  }

  quit_listener(const quit_listener&) = delete;
  quit_listener& operator=(const quit_listener&) = delete;

  ~quit_listener() {
    const std::lock_guard lock(list_lock);
    std::atomic<quit_listener*>* link = &first;
    while (*link != this) {
      link = &link->load()->next_;
    }
    *link = next_.load();
    for (unsigned attempt = 0; handlers > 0; ++attempt) {
      os::platform::back_off(attempt);
    }
  }

  // Whether the signal has come since the last call.
  bool take() noexcept { return signalled_.exchange(false); }

 private:
  static bool handle(const siginfo_t& /*info*/) noexcept {
    ++handlers;
    for (quit_listener* listener = first; listener != nullptr; listener = listener->next_) {
      listener->signalled_ = true;
      listener->wakeup_.notify();
    }
    --handlers;
    return true;
  }

  static inline std::mutex list_lock;
  static inline std::atomic<quit_listener*> first{nullptr};
  static inline std::atomic<int> handlers{0};

  os::event& wakeup_;
  std::atomic<quit_listener*> next_{nullptr};
  std::atomic<bool> signalled_{false};
  os::signal_hook hook_{SIGQUIT, &handle, os::signal_use::dump};
};

}  // namespace gmpsched::observe
