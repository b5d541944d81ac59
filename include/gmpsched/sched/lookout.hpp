// sysmon's lookout for work whose wake-up was deferred: see wake.hpp.
#pragma once

#include <cstdint>

#include "gmpsched/sched/thief.hpp"
#include "gmpsched/sched/wake.hpp"

namespace gmpsched::sched {

template <class Config>
class lookout {
 public:
  void look(state<Config>& s, os::nanos now) noexcept {
    if (deferring_still_pays(s, now)) {
      if (survey(s) >= backlog::local) {
        wake_processor(s);
      }
    } else {
      s.lookout.set(false);
      wake_if_needed(s);
    }
  }

 private:
  // It does while the busy Ps switch quickly, and so get to their own work in time.
  bool deferring_still_pays(const state<Config>& s, os::nanos now) noexcept {
    constexpr os::nanos timer_tolerance = 100 * os::microsecond;
    std::uint64_t turns = 0;
    bool stuck = false;
    for (const auto& p : s.active()) {
      turns += p->turns.get();
      stuck = stuck || (can_steal<Config> && run_next_is_stuck(*p));
    }
    const bool switching = std::exchange(turns_, turns) != turns;
    return switching && !stuck && !s.idle_procs.empty() &&
           s.earliest_timer() > now - timer_tolerance;
  }

  std::uint64_t turns_ = 0;
};

}  // namespace gmpsched::sched
