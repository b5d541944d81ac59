// Sorts a scheduler's policies, given in any order, onto the four axes.
#pragma once

#include <concepts>
#include <type_traits>

#include "gmpsched/policy/poller/native.hpp"
#include "gmpsched/policy/preempt/signal.hpp"
#include "gmpsched/policy/queue/ring.hpp"
#include "gmpsched/policy/steal/half.hpp"

namespace gmpsched::policy {

template <class Policy>
concept any = queue::policy<Policy> || steal::policy<Policy> || preempt::policy<Policy> ||
              poller::policy<Policy>;

// A type that is no policy is on no axis, so that its only error is the one in `selection`.
template <class Policy, class Axis>
concept on_axis = any<Policy> && named_on<Policy, Axis>;

template <class Default, class... Policies>
struct pick {
  using type = Default;
};

template <class Default, class First, class... Rest>
struct pick<Default, First, Rest...> {
  using type = std::conditional_t<on_axis<First, typename Default::axis>, First,
                                  typename pick<Default, Rest...>::type>;
};

template <class Axis, class... Policies>
inline constexpr bool at_most_one_on = (0 + ... + int{on_axis<Policies, Axis>}) <= 1;

template <class... Policies>
struct selection {
  static_assert((any<Policies> && ...),
                "gmpsched: a template argument is not a policy: it must model queue::policy, "
                "steal::policy, preempt::policy or poller::policy");
  static_assert(at_most_one_on<queue::axis, Policies...> &&
                    at_most_one_on<steal::axis, Policies...> &&
                    at_most_one_on<preempt::axis, Policies...> &&
                    at_most_one_on<poller::axis, Policies...>,
                "gmpsched: two policies for one axis");

  using queue_policy = typename pick<queue::ring<>, Policies...>::type;
  using steal_policy = typename pick<steal::half, Policies...>::type;
  using preempt_policy = typename pick<preempt::signal, Policies...>::type;
  using poller_policy = typename pick<poller::native, Policies...>::type;
};

}  // namespace gmpsched::policy
