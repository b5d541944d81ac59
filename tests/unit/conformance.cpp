// The conformance check passes sound policies, and catches faulty steal and preemption policies.
#include "unit/schedulers.hpp"
#include "unit/user_policies.hpp"
#include "unit/verdicts.hpp"

#include <atomic>
#include <chrono>
#include <cstddef>
#include <sstream>
#include <stdexcept>
#include <string_view>
#include <vector>

using namespace std::chrono_literals;
using gmp::preempt::action;
using gmp::preempt::observation;
using unit::check_caught;
using unit::check_passed;
using unit::with;

namespace {

struct stealer {
  using axis = gmp::steal::axis;
  static constexpr std::string_view name = "planted";
};

struct robs_itself : stealer {
  static bool steal(auto& thief) { return thief.take(thief.random(thief.procs()), 1) > 0; }
};

struct forgets_to_wrap : stealer {
  static bool steal(auto& thief) { return thief.take(thief.id() + 1, 1) > 0; }
};

// Its victim may be gone after set_procs.
struct remembers_victim : stealer {
  bool steal(auto& thief) {
    if (victim != thief.id() && thief.backlog(victim) > 0) {
      return thief.take(victim, 1) > 0;
    }
    victim = thief.random(thief.procs());
    return false;
  }
  std::size_t victim = 0;
};

struct needs_two_procs : stealer {
  static bool steal(auto& thief) {
    const std::size_t victim = (thief.id() + 1 + thief.random(thief.procs() - 1)) % thief.procs();
    return thief.take(victim, 1) > 0;
  }
};

struct trusts_backlog : stealer {
  static bool steal(auto& thief) {
    const std::size_t victim = (thief.id() + 1) % thief.procs();
    if (thief.backlog(victim) == 0) {
      return false;
    }
    thief.take(victim, 1);
    return true;
  }
};

struct hides_success : stealer {
  static bool steal(auto& thief) {
    gmp::steal::one::steal(thief);
    return false;
  }
};

struct never_gives_up : stealer {
  static bool steal(auto& thief) noexcept {
    while (!gmp::steal::one::steal(thief)) {
    }
    return true;
  }
};

struct denies_stealing : gmp::steal::one {
  static constexpr bool never_steals = true;
};

struct throws_when_alone : stealer {
  static bool steal(auto& thief) {
    if (thief.procs() == 1) {
      throw std::runtime_error("nobody to rob");
    }
    return false;
  }
};

// It frees what it allocates before it returns.
struct lists_victims : stealer {
  static bool steal(auto& thief) {
    const std::vector<std::size_t> victims(thief.procs());
    return victims.size() > 1 && gmp::steal::one::steal(thief);
  }
};

struct preempter {
  using axis = gmp::preempt::axis;
  static constexpr std::string_view name = "planted";
  static constexpr bool uses_signal = false;
};

struct hands_off_runners : preempter {
  static action decide(const observation& seen) {
    return seen.used > seen.time_slice ? action::hand_off : action::leave;
  }
};

struct invents_action : preempter {
  static action decide(const observation& /*seen*/) { return static_cast<action>(9); }
};

struct keeps_history : preempter {
  action decide(const observation& seen) {
    history.push_back(seen);
    return action::leave;
  }
  std::vector<observation> history;
};

struct waits : preempter {
  static action decide(const observation& /*seen*/) {
    entered = true;
    entered.notify_all();
    gmp::os::event().wait_until(gmp::os::never);
    return action::leave;
  }
  static inline std::atomic<bool> entered{false};
};

}  // namespace

TEST_CASE("the built-in queues conform", "[conformance]") {
  check_passed(with<gmp::queue::ring<>>::check());
  check_passed(gmp::check_policy_alone<gmp::queue::ring<2>>());
  check_passed(with<gmp::queue::mutex>::check());
  check_passed(with<gmp::queue::chase_lev>::check());
  check_passed(with<gmp::queue::global>::check());
}

TEST_CASE("the built-in steal policies conform", "[conformance]") {
  check_passed(with<gmp::steal::half>::check());
  check_passed(with<gmp::steal::one>::check());
  check_passed(with<gmp::steal::two_choice>::check());
  check_passed(with<gmp::steal::none>::check());
}

TEST_CASE("the built-in preemption policies conform", "[conformance]") {
  check_passed(with<gmp::preempt::signal>::check());
  check_passed(with<gmp::preempt::cooperative>::check());
  check_passed(with<gmp::preempt::none>::check());
}

TEST_CASE("the built-in pollers conform", "[conformance]") {
  check_passed(with<gmp::poller::native>::check());
  check_passed(with<gmp::poller::poll>::check());
}

TEST_CASE("users' policies conform, clumsy ones included", "[conformance]") {
  check_passed(with<unit::richest>::check());
  check_passed(with<unit::lowest_hint>::check());
  check_passed(with<unit::refuses_everything>::check());
  check_passed(with<unit::never_finds_work>::check());
}

TEST_CASE("faulty steal policies are caught", "[conformance]") {
  check_caught<robs_itself>("victim");
  check_caught<forgets_to_wrap>("victim");
  check_caught<remembers_victim>("victim");
  check_caught<needs_two_procs>("random");
  check_caught<trusts_backlog>("result");
  check_caught<hides_success>("result");
  check_caught<never_gives_up>("terminates");
  check_caught<denies_stealing>("never_steals");
  check_caught<throws_when_alone>("throws");
  unit::check_allocation_caught<lists_victims>();
}

TEST_CASE("faulty preemption policies are caught", "[conformance]") {
  check_caught<hands_off_runners>("hand_off");
  check_caught<invents_action>("action");
  unit::check_allocation_caught<keeps_history>();
}

TEST_CASE("a policy that hangs gives a report", "[conformance]") {
  check_caught<waits>("hangs", {.time_limit = 50ms});
  waits::entered.wait(false);  // from then on its thread leaves the heap to the other tests
}

TEST_CASE("a report names the policy, the seed, the rule and what was left out", "[conformance]") {
  std::ostringstream text;
  text << gmp::check_policy_alone<throws_when_alone>({.seed = 7});
  CHECK(text.str() ==
        "planted: FAILED (seed 7)\n"
        "  [throws] attempts on mock Ps: nobody to rob\n"
        "  skipped use of the heap: an earlier check failed\n");
}

TEST_CASE("a check refuses limits that make no sense", "[conformance]") {
  CHECK_THROWS_AS(gmp::check_policy_alone<unit::richest>({.patience = 0s}), std::invalid_argument);
  CHECK_THROWS_AS(gmp::check_policy_alone<unit::richest>({.time_limit = -1s}),
                  std::invalid_argument);
}
