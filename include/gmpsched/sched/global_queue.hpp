// The queue that all Ps share: first in, first out, with no bound.
#pragma once

#include <cstddef>
#include <mutex>

#include "gmpsched/core/gauge.hpp"
#include "gmpsched/core/goroutine.hpp"
#include "gmpsched/core/spin_lock.hpp"

namespace gmpsched::sched {

template <class Platform>
class alignas(os::cache_line) global_queue {
 public:
  [[nodiscard]] std::size_t size() const noexcept { return size_.get(); }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }

  void push(core::goroutine& g) noexcept {
    core::goroutine_chain one;
    one.push_back(g);
    push(one);
  }

  void push(core::goroutine_chain goroutines) noexcept {
    const std::lock_guard lock(lock_);
    goroutines_.append(goroutines);
    size_.set(goroutines_.size());
  }

  // For goroutines that were taken and could not be kept.
  void put_back(core::goroutine_chain goroutines) noexcept {
    const std::lock_guard lock(lock_);
    goroutines_.prepend(goroutines);
    size_.set(goroutines_.size());
  }

  core::goroutine_chain take(std::size_t most) noexcept {
    if (empty()) {
      return {};
    }
    const std::lock_guard lock(lock_);
    const core::goroutine_chain taken = goroutines_.take(most);
    size_.set(goroutines_.size());
    return taken;
  }

 private:
  core::basic_spin_lock<Platform> lock_;
  core::gauge<std::size_t, Platform> size_;
  core::goroutine_chain goroutines_;
};

}  // namespace gmpsched::sched
