// The platform parameter that runs the library's headers in the checker.
#pragma once

#include <atomic>
#include <cstdint>

#include "atomic.hpp"
#include "checker.hpp"
#include "gmpsched/os/platform.hpp"

namespace interleavings {

static_assert(never == gmpsched::os::never);

// It orders no more than os::event promises to.
class event {
 public:
  void notify(site where = site::current()) {
    notified_.exchange(true, std::memory_order_release, where);
  }

  bool wait_until(nanos deadline, site where = site::current()) {
    while (!notified_.exchange(false, std::memory_order_acquire, where)) {
      if (!await_change(deadline, where)) {
        return false;
      }
    }
    return true;
  }

 private:
  atomic<bool> notified_;
};

struct platform : gmpsched::os::platform {
  template <class T>
  using atomic = interleavings::atomic<T>;
  using event = interleavings::event;

  static nanos now() { return interleavings::now(); }
  static std::uint64_t timestamp() { return 0; }
  static std::uint64_t random_seed() { return 0; }
  static void sleep_for(nanos length) { sleep_until(now() + length); }
  static void spin_for(nanos /*length*/) {}

  // Trying again before the word has changed would only repeat the last attempt.
  static void back_off(unsigned /*attempt*/, site where = site::current()) {
    await_change(never, where);
  }

  static void fence(site where = site::current()) { full_fence(where); }
  static void light_fence(site where = site::current()) { interleavings::light_fence(where); }

  static bool heavy_fence(site where = site::current()) {
    interleavings::heavy_fence(where);
    return true;
  }
};

}  // namespace interleavings
