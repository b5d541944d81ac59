// The system calls on sockets. None of them blocks, raises SIGPIPE or changes `errno`: each returns
// its result, or the negated error number.
#pragma once

#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include <cstddef>
#include <span>

#include "gmpsched/os/errno.hpp"
#include "gmpsched/os/socket_address.hpp"

namespace gmpsched::os {

template <class Call>
long result_of_call(Call call) noexcept {
  int& error = errno;  // the thread does not change here
  const int saved = error;
  long result = 0;
  do {
    result = call();
  } while (result < 0 && error == EINTR);
  result = result < 0 ? -error : result;
  error = saved;
  return result;
}

inline long open_socket(int family, int type) noexcept {
  return result_of_call([&] { return ::socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0); });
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

// Passes over connections that failed while they were queued.
inline long accept(int fd, socket_address& peer) noexcept {
  for (;;) {
    const long result = peer.fill([&](sockaddr* address, socklen_t* size) {
      return result_of_call(
          [&] { return ::accept4(fd, address, size, SOCK_NONBLOCK | SOCK_CLOEXEC); });
    });
    if (result != -ECONNABORTED && result != -EPROTO) {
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
  return result_of_call([&] { return ::recv(fd, data, size, 0); });
}

inline long send(int fd, const void* data, std::size_t size) noexcept {
  return result_of_call([&] { return ::send(fd, data, size, MSG_NOSIGNAL); });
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

inline long send_to(int fd, const void* data, std::size_t size, const socket_address& to) noexcept {
  return result_of_call(
      [&] { return ::sendto(fd, data, size, MSG_NOSIGNAL, to.get(), to.size()); });
}

}  // namespace gmpsched::os
