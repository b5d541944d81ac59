// The poller axis: how an idle M sleeps until a descriptor is ready or a timer is due.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>

#include "gmpsched/os/clock.hpp"
#include "gmpsched/policy/named.hpp"

namespace gmpsched::poller {

struct axis {};

// One object for each scheduler. Once constructed it must not allocate or throw.
//   wait(deadline)  sleeps until then at the latest; one thread at a time
//   interrupt()     from any thread: ends the current wait, or else the next one
template <class Policy>
concept policy = gmpsched::policy::named_on<Policy, axis> && std::default_initializable<Policy> &&
                 requires(Policy policy, os::nanos deadline) {
                   policy.wait(deadline);
                   policy.interrupt();
                 };

}  // namespace gmpsched::poller
