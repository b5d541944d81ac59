// The system calls on sockets. None of them blocks, raises SIGPIPE or changes `errno`: each returns
// its result, or the negated error number.
#pragma once

#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include <algorithm>
#include <cstddef>
#include <span>

#include "gmpsched/os/descriptor_calls.hpp"
#include "gmpsched/os/socket_address.hpp"
#include "gmpsched/os/syscall.hpp"

namespace gmpsched::os {

// The option with which sockets share a port and, except on macOS, its traffic.
#if defined(SO_REUSEPORT_LB)
inline constexpr int share_port = SO_REUSEPORT_LB;
#else
inline constexpr int share_port = SO_REUSEPORT;
#endif

inline long open_socket(int family, int type) noexcept {
  return result_of_call([&] { return make_socket(family, type); });
}

inline long duplicate(int fd) noexcept {
  return result_of_call([&] { return ::fcntl(fd, F_DUPFD_CLOEXEC, 0); });
}

template <class T>
long set_option(int fd, int level, int name, const T& value) noexcept {
  return result_of_call([&] { return ::setsockopt(fd, level, name, &value, sizeof value); });
}

template <class T>
long get_option(int fd, int level, int name, T& value) noexcept {
  socklen_t size = sizeof value;
  return result_of_call([&] { return ::getsockopt(fd, level, name, &value, &size); });
}

inline long bind(int fd, const socket_address& local) noexcept {
  return result_of_call([&] { return ::bind(fd, local.get(), local.size()); });
}

inline long listen(int fd, int backlog) noexcept {
  return result_of_call([&] { return ::listen(fd, backlog); });
}

// Linux gives a queued connection's network error as accept's own. EOPNOTSUPP is not here, because
// it may be about the listener, and would then come for ever.
constexpr bool failed_in_queue(long error) noexcept {
#if defined(ENONET)
  if (error == ENONET) {
    return true;
  }
#endif
  return error == ECONNABORTED || error == EPROTO || error == ENOPROTOOPT || error == ENETDOWN ||
         error == ENETUNREACH || error == EHOSTDOWN || error == EHOSTUNREACH;
}

// Passes over connections that failed while they were queued.
inline long accept(int fd, socket_address& peer) noexcept {
  for (;;) {
    const long result = peer.fill([&](sockaddr* address, socklen_t* size) {
      return result_of_call([&] { return accept_socket(fd, address, size); });
    });
    if (!failed_in_queue(-result)) {
      return result;
    }
  }
}

inline long connect(int fd, const socket_address& peer) noexcept {
  return result_of_call([&] { return ::connect(fd, peer.get(), peer.size()); });
}

inline long shutdown(int fd, int how) noexcept {
  return result_of_call([&] { return ::shutdown(fd, how); });
}

inline long local_address(int fd, socket_address& local) noexcept {
  return local.fill([&](sockaddr* address, socklen_t* size) {
    return result_of_call([&] { return ::getsockname(fd, address, size); });
  });
}

inline long remote_address(int fd, socket_address& peer) noexcept {
  return peer.fill([&](sockaddr* address, socklen_t* size) {
    return result_of_call([&] { return ::getpeername(fd, address, size); });
  });
}

// 0 if one of poll's `events`, a hang-up or an error holds now, else -EAGAIN.
inline long check_ready(int fd, short events) noexcept {
  pollfd entry{.fd = fd, .events = events, .revents = 0};
  const long count = result_of_call([&] { return ::poll(&entry, 1, 0); });
  if (fd < 0 || (entry.revents & POLLNVAL) != 0) {
    return -EBADF;
  }
  return count == 0 ? -EAGAIN : std::min(count, 0L);
}

// How a connect that gave EINPROGRESS has ended, or -EAGAIN if it has not.
inline long connect_result(int fd) noexcept {
  if (const long ready = check_ready(fd, POLLOUT); ready < 0) {
    return ready;
  }
  int error = 0;
  get_option(fd, SOL_SOCKET, SO_ERROR, error);
  if (error != 0) {
    return -error;
  }
  // The error can be read only once, and a poller may have been first.
  socket_address peer;
  return remote_address(fd, peer) < 0 ? -ECONNREFUSED : 0;
}

inline long receive(int fd, void* data, std::size_t size) noexcept {
  return result_of_call([&] { return ::recv(fd, data, std::min(size, largest_transfer), 0); });
}

inline long send(int fd, const void* data, std::size_t size) noexcept {
  return result_of_call(
      [&] { return ::send(fd, data, std::min(size, largest_transfer), MSG_NOSIGNAL); });
}

inline long send(int fd, std::span<iovec> pieces) noexcept {
  msghdr message{};
  message.msg_iov = pieces.data();
  message.msg_iovlen = static_cast<decltype(message.msg_iovlen)>(pieces.size());
  return result_of_call([&] { return ::sendmsg(fd, &message, MSG_NOSIGNAL); });
}

inline long receive_from(int fd, iovec room, socket_address& sender, bool& truncated) noexcept {
  return sender.fill([&](sockaddr* address, socklen_t* size) {
    msghdr message{};
    message.msg_name = address;
    message.msg_namelen = *size;
    message.msg_iov = &room;
    message.msg_iovlen = 1;
    const long result = result_of_call([&] { return ::recvmsg(fd, &message, 0); });
    *size = message.msg_namelen;
    truncated = (message.msg_flags & MSG_TRUNC) != 0;
    return result;
  });
}

// Only Linux lets an IPv6 socket send to a plain IPv4 address.
inline bool needs_mapping(int fd, const socket_address& to) noexcept {
  socket_address local;
  return to.family() == AF_INET && local_address(fd, local) == 0 && local.family() == AF_INET6;
}

inline long send_to(int fd, const void* data, std::size_t size, const socket_address& to) noexcept {
  const auto attempt = [&](const socket_address& peer) {
    return result_of_call(
        [&] { return ::sendto(fd, data, size, MSG_NOSIGNAL, peer.get(), peer.size()); });
  };
  const long result = attempt(to);
  const bool wrong_form = result == -EAFNOSUPPORT || result == -EINVAL;
  return wrong_form && needs_mapping(fd, to) ? attempt(mapped_to_ipv6(to.as<sockaddr_in>()))
                                             : result;
}

}  // namespace gmpsched::os
