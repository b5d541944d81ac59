#include "lab/schedulers.hpp"

#include "user_policies/earliest_deadline.hpp"
#include "user_policies/near_first.hpp"

namespace lab_test {

lab::variant real() { return lab::variant_of<gmp::scheduler<>>("real"); }

lab::variant simulated() { return lab::variant_of<gmp::sim::scheduler<>>("simulated"); }

lab::variant simulated_without_sharing() {
  return lab::variant_of<gmp::sim::scheduler<gmp::queue::mutex, gmp::steal::none>>();
}

lab::variant simulated_with_example_policies() {
  return lab::variant_of<
      gmp::sim::scheduler<user_policies::earliest_deadline, user_policies::near_first>>();
}

lab::results compare_real_and_simulated(const lab::plan& plan, const lab::workload& work) {
  return lab::compare<gmp::scheduler<>, gmp::sim::scheduler<>>(plan, work);
}

}  // namespace lab_test
