// Every scheduler in the study. Each takes seconds to compile, so they have files of their own.
#pragma once

#include <gmpsched/gmpsched.hpp>
#include <gmpsched/lab/variant.hpp>

#include "user_policies/earliest_deadline.hpp"
#include "user_policies/near_first.hpp"

namespace gmp = gmpsched;

namespace study {

// Each differs from the defaults in what its name says.
struct schedulers {
  gmp::lab::variant defaults;
  gmp::lab::variant mutex;
  gmp::lab::variant chase_lev;
  gmp::lab::variant global;
  gmp::lab::variant earliest_deadline;
  gmp::lab::variant steal_one;
  gmp::lab::variant two_choice;
  gmp::lab::variant near_first;
  gmp::lab::variant no_stealing;
  gmp::lab::variant mutex_no_stealing;
  gmp::lab::variant cooperative;
  gmp::lab::variant no_preemption;
};

template <template <class...> class Scheduler>
schedulers instantiate() {
  using gmp::lab::variant_of;
  return {
      .defaults = variant_of<Scheduler<>>(),
      .mutex = variant_of<Scheduler<gmp::queue::mutex>>(),
      .chase_lev = variant_of<Scheduler<gmp::queue::chase_lev>>(),
      .global = variant_of<Scheduler<gmp::queue::global>>(),
      .earliest_deadline = variant_of<Scheduler<user_policies::earliest_deadline>>(),
      .steal_one = variant_of<Scheduler<gmp::steal::one>>(),
      .two_choice = variant_of<Scheduler<gmp::steal::two_choice>>(),
      .near_first = variant_of<Scheduler<user_policies::near_first>>(),
      .no_stealing = variant_of<Scheduler<gmp::steal::none>>(),
      .mutex_no_stealing = variant_of<Scheduler<gmp::queue::mutex, gmp::steal::none>>(),
      .cooperative = variant_of<Scheduler<gmp::preempt::cooperative>>(),
      .no_preemption = variant_of<Scheduler<gmp::preempt::none>>(),
  };
}

schedulers real_schedulers();
schedulers simulated_schedulers();
gmp::lab::variant real_scheduler_with_poll();

}  // namespace study
