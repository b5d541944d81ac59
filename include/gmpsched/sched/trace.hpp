// A finished trace, as plain data for output.
#pragma once

#include <cstdint>
#include <source_location>
#include <string>
#include <vector>

#include "gmpsched/os/clock.hpp"

namespace gmpsched::sched {

// What `goroutine` and `value` mean for each kind. A goroutine of 0 is the scheduler itself.
enum class trace_kind : std::uint8_t {
  run,           // it has the P until the next `run` or `stop`; `text` is its name, with `site`
  stop,          // the P has no goroutine; `value` is the `activity` that its M goes on to
  yield,         // it gave way, and goes into the local queue
  end,           // the running goroutine has ended
  spawn,         // the running goroutine started it
  wake,          // the running goroutine, a timer or the poller ended its wait, which `text` names
  to_local,      // it goes into this P's queue from another queue
  to_global,     // it goes from this P to the global queue
  steal,         // `value` goroutines came from the P numbered `goroutine`
  overflow,      // the local queue has overflowed `value` times in all
  preempt,       // its turn was ended
  handoff,       // it is blocked, and the P was taken from its thread
  local_queue,   // the length is `value`
  global_queue,  // likewise
  region_begin,  // it entered the user's region `text`
  region_end,    // it left its innermost region
};

struct trace_event {
  os::nanos time = 0;  // since the trace began
  trace_kind kind = trace_kind::stop;
  std::uint64_t goroutine = 0;
  std::uint64_t value = 0;
  std::source_location site;
  std::string text;  // the user's bytes, cut off after 240
};

// The latest events of one P, oldest first. Any event's counterpart may be among the dropped.
struct trace_track {
  std::vector<trace_event> events;
  std::uint64_t dropped = 0;
};

struct trace {
  os::nanos length = 0;
  std::vector<trace_track> processors;
};

}  // namespace gmpsched::sched
