// Where a debugger starts looking for goroutines. Nothing else reads it.
#pragma once

#include <mutex>
#include <utility>

#include "gmpsched/core/goroutine.hpp"
#include "gmpsched/sched/arena.hpp"

namespace gmpsched::sched {

class debug_root;

// One for each scheduler, linked through `next`.
[[gnu::visibility("default"), gnu::used]] inline debug_root* first_debug_root = nullptr;
[[gnu::visibility("default")]] inline std::mutex debug_roots_lock;

class debug_root {
 public:
  explicit debug_root(const arena<core::goroutine>& all) : goroutines(&all) {
    const std::lock_guard lock(debug_roots_lock);
    next = std::exchange(first_debug_root, this);
  }

  debug_root(const debug_root&) = delete;
  debug_root& operator=(const debug_root&) = delete;

  ~debug_root() {
    const std::lock_guard lock(debug_roots_lock);
    debug_root** link = &first_debug_root;
    while (*link != this) {
      link = &(*link)->next;
    }
    *link = next;
  }

  const arena<core::goroutine>* goroutines;  // a G is live if its id is not 0
  debug_root* next;
};

}  // namespace gmpsched::sched
