// What an M is doing.
#pragma once

#include <cstdint>

namespace gmpsched::sched {

enum class activity : std::uint8_t {
  idle,       // it has no goroutine and no P
  active,     // it holds a P
  blocked,    // its P was taken, and its goroutine has not noticed yet
  preempted,  // it is on the list of those that wait for a P
  parked,     // its pinned goroutine waits
  retired,    // it has no thread
};

}  // namespace gmpsched::sched
