// The order in which Relacy tries executions: depth first, within the bounds.
//
// Relacy's own bounded search has no bound on old values. It also holds a thread that has slept
// back until all the others have run, which would leave out races just after a wake-up.
#pragma once

#include "checker.hpp"
#include "relacy.hpp"

namespace interleavings {

// How the running execution steers the search.
struct steering {
  unsigned threads = 0;
  bounds limits{};
  bool exploring = true;
  bool may_preempt = true;  // before the operation that is about to happen
};

inline steering steer;

class bounded_search;
using search_tree =
    rl::tree_search_scheduler<bounded_search, rl::tree_search_scheduler_thread_info<max_threads>,
                              max_threads>;

// Relacy calls these by name.
class bounded_search : public search_tree {
 public:
  // The threads that a scenario does not use are kept blocked until the others have ended.
  bounded_search(rl::test_params& params, shared_context_t& shared, rl::thread_id_t /*unused*/)
      : search_tree(params, shared, static_cast<rl::thread_id_t>(max_threads - steer.threads)) {}

  rl::thread_id_t iteration_begin_impl() {
    left_ = steer.limits;
    steer.exploring = true;
    return search_tree::iteration_begin_impl();
  }

  rl::thread_id_t schedule(rl::unpark_reason& reason, unsigned /*yield*/) {
    return search_tree::schedule(reason, 0);
  }

  bool can_switch(const thread_info_t& /*current*/) const {
    return steer.exploring && steer.may_preempt && left_.preemptions > 0;
  }

  void on_switch(const thread_info_t& from) {
    if (from.state_ == rl::thread_state_running) {
      --left_.preemptions;
    }
  }

  unsigned rand_impl(unsigned choices, rl::sched_type kind) {
    switch (kind) {
      case rl::sched_type_atomic_load:  // 1 is the older value
        return takes_weak_effect(kind) ? 1 : 0;
      case rl::sched_type_cas_fail:  // 0 is the failure
        return takes_weak_effect(kind) ? 0 : 1;
      default:
        return steer.exploring ? search_tree::rand_impl(choices, kind) : 0;
    }
  }

  static double iteration_count_approx() { return 1; }

 private:
  bool takes_weak_effect(rl::sched_type kind) {
    if (!steer.exploring || left_.weak_effects == 0 || search_tree::rand_impl(2, kind) == 0) {
      return false;
    }
    --left_.weak_effects;
    return true;
  }

  bounds left_{};
};

}  // namespace interleavings
