// The user's own marks in a trace.
#pragma once

#include <string_view>

#include "gmpsched/core/library_call.hpp"

namespace gmpsched {

// Shows in a trace as a named span of the goroutine, for as long as it lives. It does nothing on a
// plain thread, or if no trace is running when it begins.
class trace_region {
 public:
  explicit trace_region(std::string_view name) noexcept : recorded_(record(name, true)) {}
  trace_region(const trace_region&) = delete;
  trace_region& operator=(const trace_region&) = delete;

  ~trace_region() {
    if (recorded_) {
      record({}, false);
    }
  }

 private:
  static bool record(std::string_view name, bool begins) noexcept {
    core::worker* const self = core::current_worker();
    if (self == nullptr || self->home->trace_capacity.get() == 0) {
      return false;
    }
    const core::library_call call(core::mobility::stays, self);
    self->home->trace_region(*self, name, begins);
    return true;
  }

  bool recorded_;
};

}  // namespace gmpsched
