// The janitor: the thread for chores that may allocate or take long. It makes and joins the Ms'
// threads, and returns the pages of unused stacks to the OS.
#pragma once

#include <algorithm>
#include <memory>
#include <new>
#include <system_error>

#include "gmpsched/sched/machine_main.hpp"

namespace gmpsched::sched {

template <class Config>
class janitor {
 public:
  explicit janitor(state<Config>& s) noexcept : s_(s) {}

  // From the janitor's thread, or before it has started.
  [[nodiscard]] std::errc add_thread() noexcept {
    machine<Config>* const m = unused_.empty() ? make_machine() : unused_.pop_front();
    if (m == nullptr) {
      return std::errc::not_enough_memory;
    }
    count_thread(true);
    const std::errc error = m->os_thread.start("gmp-m", &machine_main<Config>, m);
    if (error != std::errc()) {
      count_thread(false);
      unused_.push_back(*m);
    }
    return error;
  }

  void run() noexcept {
    const os::unobserved hidden;
    while (!s_.exiting.get()) {
      join_retired();
      const os::nanos next_supply = supply_threads();
      s_.janitor_wakeup.wait_until(std::min(next_supply, trim_stacks()));
    }
  }

 private:
  using platform = typename Config::platform;

  static constexpr os::nanos trim_period = 250 * os::millisecond;
  static constexpr os::nanos retry_pause = 10 * os::millisecond;

  machine<Config>* make_machine() noexcept {
    machine<Config>* m = nullptr;
    try {
      m = new machine<Config>;
    } catch (const std::bad_alloc&) {
      return nullptr;
    }
    m->home = &s_;
    m->random = core::random_source(platform::random_seed());
    const transaction<Config> t(s_);
    if (s_.lacks_heavy_fence.get()) {
      m->lease.post(core::request::fence);
    }
    m->older = s_.machines.get();
    s_.machines.set(m);
    return m;
  }

  void count_thread(bool added) noexcept {
    const transaction<Config> t(s_);
    if (added) {
      s_.threads.add(1);
      ++s_.starting;
    } else {
      s_.threads.subtract(1);
      --s_.starting;
    }
  }

  void join_retired() noexcept {
    for (;;) {
      machine<Config>* m = nullptr;
      {
        const transaction<Config> t(s_);
        m = s_.retired.pop_front();
      }
      if (m == nullptr) {
        return;
      }
      m->os_thread.join();
      unused_.push_back(*m);
    }
  }

  [[nodiscard]] bool short_of_threads(std::size_t spares) noexcept {
    const transaction<Config> t(s_);
    return s_.orphans.size() + spares > s_.starting + s_.idle_machines.size() &&
           s_.threads.get() < s_.settings.max_threads && !s_.exiting.get();
  }

  // One for each P that waits, and then a spare. Returns when to try again.
  os::nanos supply_threads() noexcept {
    bool refused = false;
    for (std::size_t spares = 0; !refused && short_of_threads(spares); spares = 1) {
      join_retired();
      refused = add_thread() != std::errc();
    }
    transaction<Config> t(s_);
    s_.thread_refused.set(refused);
    t.match_preempted();
    return refused ? platform::now() + retry_pause : os::never;
  }

  // Returns when to go on.
  os::nanos trim_stacks() noexcept {
    const os::nanos now = platform::now();
    if (now >= next_trim_ && !s_.stacks.trim()) {
      next_trim_ = os::never;
    }
    if (next_trim_ == os::never && s_.stacks.needs_trim()) {
      next_trim_ = now + trim_period;
    }
    return next_trim_;
  }

  state<Config>& s_;
  core::list<machine<Config>> unused_;  // without a thread
  os::nanos next_trim_ = os::never;
};

}  // namespace gmpsched::sched
