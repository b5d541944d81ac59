// Noticing that a policy allocates, without replacing `operator new`.
//
// glibc counts the bytes in use. It also gives each thread a cache that counts as in use, so on a
// new thread even an allocation that is freed at once leaves a trace.
#pragma once

#include <malloc.h>

#include <cstddef>
#include <cstdlib>
#include <thread>

#include "gmpsched/conformance/session.hpp"
#include "gmpsched/os/event.hpp"
#include "gmpsched/os/platform.hpp"

namespace gmpsched::conformance::detail {

// Constant where the C library cannot tell, or its allocator has been replaced.
inline std::size_t heap_in_use() noexcept {
#if defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 33)
  const struct mallinfo2 heap = ::mallinfo2();
  return heap.uordblks + heap.hblkhd;
#else
  return 0;
#endif
}

bool heap_changes_during(auto&& function) {
  first_error error;
  os::event started;
  bool changed = false;
  std::thread thread([&] {
    started.wait_until(os::never);  // starting a thread may allocate too
    const std::size_t before = heap_in_use();
    error.guard(function);
    changed = heap_in_use() != before;
  });
  started.notify();
  thread.join();
  error.rethrow();
  return changed;
}

inline bool allocation_is_visible() {
  return heap_changes_during([] {
    void* volatile block = std::malloc(1);
    std::free(block);
  });
}

// `prepare` makes a new policy, and returns a function that uses it and allocates nothing itself.
// The count is the whole process's, so the policy is blamed only if every trial shows a change, and
// no pause of the same length does.
void require_no_allocation(auto prepare) {
  constexpr int trials = 5;
  if (!allocation_is_visible()) {
    throw inconclusive{"this allocator does not show what it has in use"};
  }
  for (int trial = 0; trial < trials; ++trial) {
    auto exercise = prepare();
    const os::nanos start = os::now();
    if (!heap_changes_during(exercise)) {
      return;
    }
    const os::nanos length = os::now() - start;
    if (heap_changes_during([length] { os::platform::sleep_for(length); })) {
      throw inconclusive{"other threads are using the heap"};
    }
  }
  throw violation{"allocates", "it called the allocator after it was constructed"};
}

}  // namespace gmpsched::conformance::detail
