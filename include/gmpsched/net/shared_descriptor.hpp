// A descriptor that one thread may close while others use it.
#pragma once

#include <atomic>
#include <utility>

#include "gmpsched/core/blocking.hpp"
#include "gmpsched/os/descriptor.hpp"
#include "gmpsched/os/platform.hpp"

namespace gmpsched::net::detail {

// The number is given back to the kernel only when no call is using it, so no call can reach its
// next owner. A goroutine uses it only inside the library and never while parked, so closing has
// only a system call that does not block to wait for.
class shared_descriptor {
 public:
  // Keeps the descriptor open, unless it was closed already.
  class use {
   public:
    explicit use(shared_descriptor& shared) noexcept
        : shared_(&shared),
          open_((shared.word_.fetch_add(one_user, std::memory_order_acquire) & closing) == 0) {}

    use(const use&) = delete;
    use& operator=(const use&) = delete;
    ~use() { end(); }

    explicit operator bool() const noexcept { return open_; }
    [[nodiscard]] int fd() const noexcept { return shared_->number_; }

    void end() noexcept {
      if (shared_ != nullptr) {
        std::exchange(shared_, nullptr)->word_.fetch_sub(one_user, std::memory_order_release);
      }
    }

   private:
    shared_descriptor* shared_;
    bool open_;
  };

  explicit shared_descriptor(os::descriptor fd) noexcept : number_(fd.release()) {}

  // -1 once closed.
  [[nodiscard]] int number() const noexcept {
    return (word_.load(std::memory_order_relaxed) & closing) == 0 ? number_ : -1;
  }

  // Refuses new uses. The one caller that gets true must go on to take() and end_close().
  bool begin_close() noexcept {
    return (word_.fetch_or(closing, std::memory_order_relaxed) & closing) == 0;
  }

  os::descriptor take() noexcept {
    for (unsigned attempt = 0; word_.load(std::memory_order_acquire) != closing; ++attempt) {
      os::platform::back_off(attempt);
    }
    return os::descriptor(number_);
  }

  // The closer's last access: whoever it woke may destroy the descriptor's owner from then on.
  void end_close() noexcept { word_.fetch_or(closed, std::memory_order_release); }

  // For those to whom begin_close() said no.
  void await_close() const noexcept {
    const auto is_closed = [this] { return (word_.load(std::memory_order_acquire) & closed) != 0; };
    if (!is_closed()) {
      core::await_other_thread(is_closed);
    }
  }

  // In a forked child.
  void forget_users() noexcept {
    if ((word_.fetch_and(closing, std::memory_order_relaxed) & closing) != 0) {
      end_close();
    }
  }

 private:
  static constexpr unsigned closing = 1;
  static constexpr unsigned closed = 2;
  static constexpr unsigned one_user = 4;

  const int number_;
  std::atomic<unsigned> word_{0};
};

}  // namespace gmpsched::net::detail
