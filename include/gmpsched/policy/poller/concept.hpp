// The poller axis: how a scheduler learns that descriptors are ready, and how an idle M sleeps.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <system_error>

#include "gmpsched/core/poll.hpp"
#include "gmpsched/os/clock.hpp"
#include "gmpsched/policy/named.hpp"

namespace gmpsched::poller {

struct axis {};

using core::readiness::readable;
using core::readiness::unusual;
using core::readiness::writable;

// A hang-up or an error is reported with the directions that it ends, and with `unusual`.
struct event {
  std::uint64_t token;
  unsigned readiness;
};

// The deadline of a wait that only looks.
inline constexpr os::nanos at_once = 0;

// The most events that one wait is asked for.
inline constexpr std::size_t batch = 256;

// One object for each scheduler. Once constructed it must not call the allocator or throw, and it
// leaves `errno` alone. One thread at a time waits, while any may call the others.
//   add(fd, token)       from now on, report the descriptor's events under `token`, which is not 0
//   want(fd, readiness)  report that once it holds; nothing to do where every edge is reported
//   remove(fd)           the descriptor is about to be closed
//   wait(deadline, out)  fills the start of `out`; it may return early with nothing
//   interrupt()          ends the current wait, or else the next one that is not `at_once`
template <class Policy>
concept policy =
    gmpsched::policy::named_on<Policy, axis> && std::default_initializable<Policy> &&
    requires(Policy policy, int fd, std::uint64_t token, os::nanos deadline, std::span<event> out) {
      { policy.add(fd, token) } -> std::same_as<std::errc>;
      policy.want(fd, readable);
      policy.remove(fd);
      { policy.wait(deadline, out) } -> std::same_as<std::size_t>;
      policy.interrupt();
    };

}  // namespace gmpsched::poller
