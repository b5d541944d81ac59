// The calls on descriptors that macOS lacks, and that macos/descriptor_calls.hpp makes from others.
// A new socket does not block and is closed on exec. Failure is a negative result, with `errno`.
#pragma once

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cstddef>
#include <limits>
#include <span>

#include "gmpsched/os/clock.hpp"
#include "gmpsched/os/macos/descriptor_calls.hpp"

namespace gmpsched::os {

#if !defined(__APPLE__)

// The most bytes that one call may be asked to move.
inline constexpr std::size_t largest_transfer = std::numeric_limits<std::size_t>::max();

inline int make_socket(int family, int type) noexcept {
  return ::socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

inline int make_socket_pair(std::array<int, 2>& ends) noexcept {
  return ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends.data());
}

inline int accept_socket(int fd, sockaddr* peer, socklen_t* size) noexcept {
  return ::accept4(fd, peer, size, SOCK_NONBLOCK | SOCK_CLOEXEC);
}

// It may return early.
inline void poll_until(std::span<pollfd> set, nanos deadline) noexcept {
  ::ppoll(set.data(), static_cast<nfds_t>(set.size()), timeout(deadline).get(), nullptr);
}

#endif

}  // namespace gmpsched::os
