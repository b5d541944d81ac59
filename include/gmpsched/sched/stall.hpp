// Noticing that no goroutine can go on, and telling the callers of `run`. For sysmon.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "gmpsched/core/helper_thread.hpp"
#include "gmpsched/sched/transaction.hpp"
#include "gmpsched/sched/wake.hpp"

namespace gmpsched::sched {

// Whether a timer, descriptor or thread of the scheduler's is yet to run a goroutine. Under the
// lock.
template <class Config>
bool has_more_to_come(const state<Config>& s, const transaction<Config>& /*held*/) noexcept {
  std::int64_t external_waits = 0;
  for (const machine<Config>* m = s.machines.get(); m != nullptr; m = m->older) {
    const activity doing = m->doing.get();
    const bool waits_for_ever =
        doing == activity::parked && m->waits_for_ever && !m->wait_ended.get();
    if (doing != activity::idle && doing != activity::retired && !waits_for_ever) {
      return true;
    }
    external_waits += m->external_waits.get();
  }
  return external_waits != 0 || s.earliest_timer() != os::never;
}

// Whether nothing runs, nothing is on its way, and nothing more is to come.
template <class Config>
bool is_quiet(const state<Config>& s, const transaction<Config>& held) noexcept {
  return s.running() && s.all_idle() && s.starting == 0 &&
         s.visitors.load(std::memory_order_acquire) == 0 && survey(s) == backlog::none &&
         !has_more_to_come(s, held);
}

template <class Config>
class stall_detector {
 public:
  // Retries goroutines that found no stack. It is a stall if all keep failing while nothing else
  // could run.
  void retry_stackless(state<Config>& s) noexcept {
    if (s.stackless.empty() || !s.running()) {
      return;
    }
    if (const std::uint64_t turns = s.total_turns(); std::exchange(turns_, turns) != turns) {
      failed_retries_ = 0;
    } else {
      const transaction t(s);
      if (is_quiet(s, t) &&
          ++failed_retries_ > (s.stackless.size() / retry_batch) + spare_retries) {
        failed_retries_ = 0;
        tell_callers(s, stall::out_of_memory);
      }
    }
    inject(s, s.stackless.take(retry_batch));
  }

  // Called when the scheduler has gone idle. Returns false if what stands in the way of a verdict
  // could pass without waking sysmon, such as another thread, or one of ours that is starting.
  bool check_for_deadlock(state<Config>& s) noexcept {
    const std::optional<bool> forced = s.settings.detect_deadlock;
    std::optional<suspicion> before;
    {
      const transaction t(s);
      if (forced == false || s.callers.empty() || has_more_to_come(s, t)) {
        return true;
      }
      before = suspect(s, t);
    }
    // Another thread could wake a goroutine and end at any time, so they are counted between two
    // looks that find the scheduler unchanged.
    const bool helped = !Config::platform::is_virtual && core::helper_threads > 0;
    if (!before || helped ||
        (!forced && Config::platform::threads_in_process() != before->own_threads)) {
      return false;
    }
    const transaction t(s);
    const bool deadlocked = suspect(s, t) == before;
    if (deadlocked) {
      tell_callers(s, stall::deadlock);
    }
    return deadlocked;
  }

 private:
  static constexpr std::size_t retry_batch = 1024;
  static constexpr std::size_t spare_retries = 8;

  struct suspicion {
    std::uint64_t activations;
    std::size_t own_threads;

    bool operator==(const suspicion&) const = default;
  };

  static std::optional<suspicion> suspect(state<Config>& s,
                                          const transaction<Config>& held) noexcept {
    std::size_t callers = 0;
    for (const auto* caller = s.callers.front(); caller != nullptr; caller = caller->next) {
      if (!caller->waiting) {
        return std::nullopt;
      }
      ++callers;
    }
    if (callers == 0 || !s.stackless.empty() || !is_quiet(s, held)) {
      return std::nullopt;
    }
    return suspicion{
        .activations = s.activations.get(),
        .own_threads = s.threads.get() + s.service_threads.get() + callers,
    };
  }

  // Under the lock.
  static void tell_callers(state<Config>& s, stall cause) noexcept {
    for (auto* caller = s.callers.front(); caller != nullptr; caller = caller->next) {
      if (std::exchange(caller->waiting, false)) {
        caller->stalled = cause;
        caller->wakeup.notify();
      }
    }
  }

  std::uint64_t turns_ = 0;
  std::size_t failed_retries_ = 0;
};

}  // namespace gmpsched::sched
