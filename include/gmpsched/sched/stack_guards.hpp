// Sees that every running stack has a guard, on any kernel and for any number of stacks.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <mutex>
#include <span>

#include "gmpsched/core/list.hpp"
#include "gmpsched/core/spin_lock.hpp"
#include "gmpsched/core/stack.hpp"
#include "gmpsched/os/guard.hpp"

namespace gmpsched::sched {

inline constexpr std::size_t stack_batch = 64;

// Lasting `mprotect` guards, in all schedulers. They may use half of the default vm.max_map_count.
[[gnu::visibility("default")]] inline std::atomic<std::size_t> protected_guards{0};

// Page-table marks where the kernel has them. Otherwise the first stacks get `mprotect` guards for
// good, and the rest have floating ones: a bounded number, on those that ran most recently.
template <class Platform>
class stack_guards {
 public:
  stack_guards() = default;
  stack_guards(const stack_guards&) = delete;
  stack_guards& operator=(const stack_guards&) = delete;
  ~stack_guards() { protected_guards -= lasting_; }

  // For up to `stack_batch` new stacks.
  void install(std::span<core::stack> stacks) noexcept {
    std::array<os::memory_range, stack_batch> guards{};
    for (std::size_t i = 0; i < stacks.size(); ++i) {
      guards[i] = stacks[i].guard();
    }
    if (marks_work_ && os::mark_guards({guards.data(), stacks.size()})) {
      return;
    }
    const std::lock_guard lock(lock_);
    for (core::stack& stack : stacks) {
      stack.floating_guard = protected_guards >= most_lasting || !os::protect_guard(stack.guard());
      if (!stack.floating_guard) {
        ++protected_guards;
        ++lasting_;
      }
    }
  }

  // Before running on a stack with a floating guard. Returns false if it cannot be guarded.
  bool begin_run(core::stack& stack) noexcept {
    const std::lock_guard lock(lock_);
    if (!stack.guarded) {
      if (floating_count_ >= most_floating) {
        remove_oldest();
      }
      while (!os::protect_guard(stack.guard())) {
        if (!remove_oldest()) {
          return false;
        }
      }
      stack.guarded = true;
      link(stack);
    }
    ++stack.runners;  // a count, since the next run can begin before the last has been ended here
    return true;
  }

  void end_run(core::stack& stack) noexcept {
    const std::lock_guard lock(lock_);
    --stack.runners;
  }

 private:
  static constexpr std::size_t most_lasting = 16384;
  static constexpr std::size_t most_floating = 1024;

  // Returns false if every guard is in use.
  bool remove_oldest() noexcept {
    for (std::size_t left = floating_count_; left > 0; --left) {
      core::stack& stack = *std::exchange(oldest_, oldest_->next_guarded);
      --floating_count_;
      if (stack.runners == 0) {
        os::unprotect_guard(stack.guard());
        stack.guarded = false;
        return true;
      }
      link(stack);
    }
    return false;
  }

  void link(core::stack& stack) noexcept {
    (floating_count_++ == 0 ? oldest_ : newest_->next_guarded) = &stack;
    newest_ = &stack;
  }

  const bool marks_work_ = os::guard_marks_work();
  core::basic_spin_lock<Platform> lock_;
  std::size_t lasting_ = 0;
  std::size_t floating_count_ = 0;
  core::stack* oldest_ = nullptr;
  core::stack* newest_ = nullptr;
};

}  // namespace gmpsched::sched
