// A platform whose threads now and then pause before an atomic operation. A race whose window is a
// few instructions wide then shows at once, even on one core.
#pragma once

#include <atomic>

#include "gmpsched/core/random.hpp"
#include "gmpsched/os/platform.hpp"

namespace gmpsched::conformance::detail {

// It sleeps, because on a busy machine a yield gives away a whole time slice.
inline void stumble() noexcept {
  thread_local core::random_source random(os::platform::random_seed());
  if (random.below(16) == 0) {
    os::platform::sleep_for(20 * os::microsecond);
  }
}

template <class T>
class stumbling_atomic : public std::atomic<T> {
  using base = std::atomic<T>;

 public:
  using base::base;
  using base::operator=;

  [[nodiscard]] T load(auto... order) const noexcept {
    stumble();
    return base::load(order...);
  }

  void store(T value, auto... order) noexcept {
    stumble();
    base::store(value, order...);
  }

  T exchange(T value, auto... order) noexcept {
    stumble();
    return base::exchange(value, order...);
  }

  bool compare_exchange_weak(T& expected, T value, auto... orders) noexcept {
    stumble();
    return base::compare_exchange_weak(expected, value, orders...);
  }

  bool compare_exchange_strong(T& expected, T value, auto... orders) noexcept {
    stumble();
    return base::compare_exchange_strong(expected, value, orders...);
  }

  T fetch_add(auto amount, auto... order) noexcept {
    stumble();
    return base::fetch_add(static_cast<typename base::difference_type>(amount), order...);
  }

  T fetch_sub(auto amount, auto... order) noexcept {
    stumble();
    return base::fetch_sub(static_cast<typename base::difference_type>(amount), order...);
  }
};

struct stumbling_platform : os::platform {
  template <class T>
  using atomic = stumbling_atomic<T>;
};

}  // namespace gmpsched::conformance::detail
