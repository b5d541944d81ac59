// Makes a concurrent queue of any queue policy.
#pragma once

#include <cstddef>
#include <mutex>
#include <span>

#include "gmpsched/core/gauge.hpp"
#include "gmpsched/core/spin_lock.hpp"
#include "gmpsched/policy/queue/concept.hpp"

namespace gmpsched::queue {

template <sequential Queue, class Platform>
class locked {
 public:
  bool push(runnable g) noexcept {
    const std::lock_guard lock(lock_);
    const bool accepted = queue_.push(g);
    size_.set(queue_.size());
    return accepted;
  }

  runnable pop() noexcept {
    const std::lock_guard lock(lock_);
    if (queue_.size() == 0) {
      return {};
    }
    const runnable g = queue_.pop();
    size_.set(queue_.size());
    return g;
  }

  std::size_t steal(std::span<runnable> out) noexcept {
    const std::lock_guard lock(lock_);
    std::size_t count = 0;
    for (; count < out.size() && queue_.size() > 0; ++count) {
      if constexpr (requires { queue_.steal(); }) {
        out[count] = queue_.steal();
      } else {
        out[count] = queue_.pop();
      }
    }
    size_.set(queue_.size());
    return count;
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_.get(); }

 private:
  core::basic_spin_lock<Platform> lock_;
  core::gauge<std::size_t, Platform> size_;
  Queue queue_;
};

namespace detail {

template <class Policy, class Platform>
struct concurrent_form {
  using type = locked<Policy, Platform>;
};

template <self_synchronised Policy, class Platform>
struct concurrent_form<Policy, Platform> {
  using type = typename Policy::template on<Platform>;
};

}  // namespace detail

template <class Policy, class Platform>
using concurrent_form = typename detail::concurrent_form<Policy, Platform>::type;

}  // namespace gmpsched::queue
