// Ending the goroutines that remain. The caller is a plain thread, or stands in for one.
#pragma once

#include <cstddef>

#include "gmpsched/os/report.hpp"
#include "gmpsched/sched/operations.hpp"
#include "gmpsched/sched/world.hpp"

namespace gmpsched::sched {

// Cancels every goroutine, and those that start while it lives.
template <class Config>
class mass_cancellation {
 public:
  explicit mass_cancellation(state<Config>& s) : s_(s) {
    world_hold hold(s_);
    hold.freeze();
    const os::unobserved hidden;
    s_.cancelling.add(1);
    core::wake_list woken;
    s_.goroutines.for_each_live([&](core::goroutine& g) {
      if (g.started != nullptr && !g.started->root.shielded()) {
        g.started->root.cancel(woken);
      }
    });
    core::library_call(core::mobility::stays).wake(woken);
  }

  mass_cancellation(const mass_cancellation&) = delete;
  mass_cancellation& operator=(const mass_cancellation&) = delete;

  ~mass_cancellation() {
    const std::lock_guard lock(s_.world_lock);
    s_.cancelling.subtract(1);
  }

  // Returns false if some are left after the grace period.
  [[nodiscard]] bool await_all() const {
    using platform = typename Config::platform;
    const os::nanos deadline = os::later_by(platform::now(), s_.settings.shutdown_grace.count());
    return poll_until<platform>(deadline, [&] { return live_goroutines(s_) == 0; });
  }

 private:
  state<Config>& s_;
};

// Names the goroutines that are left, and gives none of them another turn. Returns false if none
// was left after all.
template <class Config>
bool abandon_goroutines(state<Config>& s) {
  constexpr std::size_t most_named = 20;
  const std::lock_guard lock(s.world_lock);
  change_phase(s, phase::draining);  // for good: the hold goes back to this
  world_hold hold(s);
  hold.freeze();
  const os::unobserved hidden;
  std::size_t count = 0;
  s.goroutines.for_each_live([&](const core::goroutine& g) {
    if (++count <= most_named) {
      os::report line;
      line << "gmpsched: abandoning " << g << ", which did not end within shutdown_grace";
      line.print();
    }
  });
  if (count > most_named) {
    os::report line;
    line << "gmpsched: abandoning " << (count - most_named) << " more";
    line.print();
  }
  return count > 0;
}

// Returns false if goroutines had to be abandoned.
template <class Config>
bool end_goroutines(state<Config>& s) {
  // The goroutine of a `run` that has just returned is usually a few instructions from its end.
  using platform = typename Config::platform;
  constexpr unsigned brief_wait = 10;
  for (unsigned attempt = 0; attempt < brief_wait; ++attempt) {
    if (live_goroutines(s) == 0) {
      return true;
    }
    platform::back_off(attempt);
  }
  const mass_cancellation cancellation(s);
  return cancellation.await_all() || !abandon_goroutines(s);
}

}  // namespace gmpsched::sched
