// Noticing that no goroutine can go on.
#pragma once

#include <cstdint>

#include "gmpsched/sched/transaction.hpp"
#include "gmpsched/sched/wake.hpp"

namespace gmpsched::sched {

template <class Config>
class stall_detector {
 public:
  // Retries a goroutine that found no stack. If that keeps failing while nothing else runs or could
  // be woken, it tells the callers of `run`.
  void look(state<Config>& s) noexcept {
    if (s.stackless.empty() || !s.running()) {
      return;
    }
    std::uint64_t turns = 0;
    for (const auto& p : s.active()) {
      turns += p->turns.get();
    }
    if (std::exchange(turns_, turns) != turns) {
      failed_retries_ = 0;
    } else if (is_quiet(s) &&
               ++failed_retries_ > s.stackless.size() / retry_batch + spare_retries) {
      failed_retries_ = 0;
      tell_callers(s);
    }
    inject(s, s.stackless.take(retry_batch));
  }

 private:
  static constexpr std::size_t retry_batch = 1024;
  static constexpr std::size_t spare_retries = 8;

  static bool is_quiet(state<Config>& s) noexcept {
    const transaction t(s);
    const bool threads_idle =
        s.idle_machines.size() + (s.watchman.get() != nullptr ? 1 : 0) == s.threads.get();
    return s.all_idle() && threads_idle && s.earliest_timer() == os::never && !s.poller->in_use();
  }

  static void tell_callers(state<Config>& s) noexcept {
    const transaction t(s);
    for (auto* waiting = s.callers.front(); waiting != nullptr; waiting = waiting->next) {
      waiting->stalled = true;
      waiting->wakeup.notify();
    }
  }

  std::uint64_t turns_ = 0;
  std::size_t failed_retries_ = 0;
};

}  // namespace gmpsched::sched
