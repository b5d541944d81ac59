// Noticing that a policy allocates, without replacing `operator new`.
//
// glibc counts the bytes in use. It also gives each thread a cache that counts as in use, so on a
// new thread even an allocation that is freed at once leaves a trace.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <thread>

#include "gmpsched/conformance/session.hpp"
#include "gmpsched/os/event.hpp"
#include "gmpsched/os/heap.hpp"
#include "gmpsched/os/platform.hpp"

namespace gmpsched::conformance::detail {

bool heap_changes_during(auto&& function) {
  first_error error;
  os::event started;
  bool changed = false;
  std::thread thread([&] {
    started.wait_until(os::never);  // starting a thread may allocate too
    const std::size_t before = os::heap_in_use();
    error.guard(function);
    changed = os::heap_in_use() != before;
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
