// What a scheduler held at one moment, as plain data for reports.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

#include "gmpsched/os/clock.hpp"
#include "gmpsched/sched/activity.hpp"

namespace gmpsched::sched {

enum class goroutine_state : std::uint8_t { runnable, running, waiting, syscall, preempted };

struct goroutine_snapshot {
  std::uint64_t id = 0;
  std::string name;  // the user's bytes
  std::source_location site;
  goroutine_state state = goroutine_state::runnable;
  bool started = false;
  bool pinned = false;
  std::string_view wait_reason;  // a literal; only if waiting
  os::nanos duration = 0;        // of the wait or system call, to within about 10 ms
  // Return addresses, innermost first. Only if asked for, and only for a goroutine off its thread.
  std::vector<std::uintptr_t> frames;
};

struct machine_snapshot {
  std::size_t id = 0;
  long thread_id = 0;  // the kernel's
  activity doing = activity::idle;
  bool in_blocking = false;
  std::optional<std::size_t> processor;
  std::uint64_t goroutine = 0;  // 0 for none
};

struct processor_snapshot {
  std::size_t id = 0;
  std::optional<std::size_t> machine;
  std::uint64_t turns = 0;
  std::size_t queued = 0;
  std::size_t timers = 0;
};

struct snapshot {
  std::vector<processor_snapshot> processors;
  std::vector<machine_snapshot> machines;
  std::vector<goroutine_snapshot> goroutines;  // by id
};

}  // namespace gmpsched::sched
