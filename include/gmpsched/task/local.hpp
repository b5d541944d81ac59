// Goroutine-local variables.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <utility>

#include "gmpsched/core/runtime.hpp"

namespace gmpsched {
namespace detail {

// Never reused, so a new `local` cannot find the values of one that had its address.
[[gnu::visibility("default")]] inline std::atomic<std::uint64_t> last_local_key{0};

[[gnu::noinline]] inline void destroy_locals_with_this_thread() {
  struct cleaner {
    ~cleaner() { core::plain_thread_actor().destroy_locals(); }
  };
  thread_local const cleaner at_exit;
}

}  // namespace detail

// Each goroutine, and each plain thread, has its own value. It is made at first use and destroyed
// when its owner ends.
template <class T>
class local {
 public:
  local() : make_([] { return new value(); }) {}

  // Each value starts as a copy of `initial`.
  explicit local(T initial)
      : make_([initial = std::move(initial)] { return new value(initial); }) {}

  local(const local&) = delete;
  local& operator=(const local&) = delete;

  T& operator*() const {
    core::actor& self = core::current_actor();
    for (core::local_value* found = self.locals; found != nullptr; found = found->next) {
      if (found->key == key_) {
        return static_cast<value*>(found)->held;
      }
    }
    return add_to(self);
  }

  T* operator->() const { return std::addressof(**this); }

 private:
  struct value final : core::local_value {
    value() : held() {}
    explicit value(const T& initial) : held(initial) {}

    T held;
  };

  T& add_to(core::actor& self) const {
    if (self.g == nullptr) {
      detail::destroy_locals_with_this_thread();
    }
    value* const made = make_();
    made->key = key_;
    made->next = std::exchange(self.locals, made);
    return made->held;
  }

  std::function<value*()> make_;
  std::uint64_t key_ = detail::last_local_key.fetch_add(1, std::memory_order_relaxed) + 1;
};

}  // namespace gmpsched
