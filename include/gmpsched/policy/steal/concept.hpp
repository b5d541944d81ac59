// The steal axis: where a P that has run out of work looks for more.
#pragma once

#include <concepts>
#include <cstddef>

#include "gmpsched/policy/named.hpp"

namespace gmpsched::steal {

struct axis {};

// What a policy is given. Each scheduler has its own type with these members.
struct thief_model {
  [[nodiscard]] std::size_t id() const;  // of this P, below procs()
  [[nodiscard]] std::size_t procs() const;
  [[nodiscard]] std::size_t backlog(std::size_t p) const;   // may be out of date at once
  std::size_t take(std::size_t victim, std::size_t count);  // returns how many it got
  std::size_t random(std::size_t bound);                    // below `bound`
};

// One object for each P. `steal` makes one attempt and says whether it got anything; the scheduler
// decides how often to try and when to sleep. It must not allocate, wait or throw.
template <class Policy>
concept policy = gmpsched::policy::named_on<Policy, axis> && std::default_initializable<Policy> &&
                 requires(Policy policy, thief_model& thief) {
                   { policy.steal(thief) } -> std::same_as<bool>;
                 };

// The optional constant `never_steals`: no P is woken for work in another's queue.
template <class Policy>
inline constexpr bool never_steals = requires { requires Policy::never_steals; };

// Tries every other P, from a random one on, and takes `amount(backlog)` from the first with work.
bool from_random_victim(auto& thief, auto amount) noexcept {
  const std::size_t procs = thief.procs();
  const std::size_t start = thief.random(procs);
  for (std::size_t step = 0; step < procs; ++step) {
    const std::size_t victim = (start + step) % procs;
    const std::size_t backlog = victim != thief.id() ? thief.backlog(victim) : 0;
    if (backlog > 0 && thief.take(victim, amount(backlog)) > 0) {
      return true;
    }
  }
  return false;
}

}  // namespace gmpsched::steal
