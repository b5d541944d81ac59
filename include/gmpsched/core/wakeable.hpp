// What the winner of a wait needs to know of the waiter.
#pragma once

#include "gmpsched/core/list.hpp"
#include "gmpsched/core/wait_record.hpp"
#include "gmpsched/os/platform.hpp"

namespace gmpsched::core {

// The base of `actor`.
struct wakeable {
  basic_wait_record<os::platform> record;
  wakeable* next = nullptr;  // the winner's to use
};

// Waits that were claimed under a lock, to be woken once it is released.
using wake_list = chain<wakeable>;

}  // namespace gmpsched::core
