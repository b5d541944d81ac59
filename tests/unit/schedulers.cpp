#include "unit/schedulers.hpp"

#include <gmpsched/conformance.hpp>

#include "unit/user_policies.hpp"

#include <chrono>

namespace unit {

template <class Policy>
gmp::check_report with<Policy>::check() {
  return gmp::check_policy<Policy>();
}

template <class Policy>
gmp::statistics with<Policy>::run(const gmp::options& settings, const std::function<void()>& body) {
  gmp::conformance::detail::scheduler_with<Policy> scheduler(settings);
  scheduler.run(body);
  return scheduler.stats();
}

template <class Policy>
gmp::statistics run_undisturbed(std::size_t procs, const std::function<void()>& body) {
  using chosen = gmp::policy::selection<Policy>;
  gmp::scheduler<typename chosen::queue_policy, typename chosen::steal_policy, gmp::preempt::none,
                 gmp::poller::native>
      scheduler({.procs = procs, .time_slice = std::chrono::hours(1)});
  scheduler.run(body);
  return scheduler.stats();
}

template struct with<gmp::queue::ring<>>;
template struct with<gmp::queue::mutex>;
template struct with<gmp::queue::chase_lev>;
template struct with<gmp::queue::global>;
template struct with<gmp::steal::half>;
template struct with<gmp::steal::one>;
template struct with<gmp::steal::two_choice>;
template struct with<gmp::steal::none>;
template struct with<gmp::preempt::signal>;
template struct with<gmp::preempt::cooperative>;
template struct with<gmp::preempt::none>;
template struct with<gmp::poller::native>;
template struct with<gmp::poller::poll>;
template struct with<richest>;
template struct with<lowest_hint>;
template struct with<refuses_everything>;
template struct with<never_finds_work>;

using work = const std::function<void()>&;
template gmp::statistics run_undisturbed<gmp::queue::ring<>>(std::size_t, work);
template gmp::statistics run_undisturbed<gmp::queue::mutex>(std::size_t, work);
template gmp::statistics run_undisturbed<gmp::queue::chase_lev>(std::size_t, work);
template gmp::statistics run_undisturbed<gmp::queue::global>(std::size_t, work);
template gmp::statistics run_undisturbed<lowest_hint>(std::size_t, work);
template gmp::statistics run_undisturbed<gmp::steal::half>(std::size_t, work);
template gmp::statistics run_undisturbed<gmp::steal::one>(std::size_t, work);

}  // namespace unit
