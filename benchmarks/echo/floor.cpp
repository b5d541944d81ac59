// The least work that an epoll echo server can do: one thread, one read and one write a message.
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <iostream>

namespace {

void watch(int poller, int fd, std::uint32_t events) {
  epoll_event event{events, {.fd = fd}};
  epoll_ctl(poller, EPOLL_CTL_ADD, fd, &event);
}

void accept_one(int poller, int listener) {
  const int conn = accept4(listener, nullptr, nullptr, SOCK_NONBLOCK);
  const int on = 1;
  setsockopt(conn, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  watch(poller, conn, EPOLLIN | EPOLLET);
}

void echo_one(int conn) {
  std::array<char, 1024> buffer;
  const ssize_t got = recv(conn, buffer.data(), buffer.size(), 0);
  if (got <= 0 || send(conn, buffer.data(), static_cast<std::size_t>(got), 0) != got) {
    close(conn);
  }
}

}  // namespace

int main() {
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  socklen_t size = sizeof address;
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(listener, generic, size) != 0 || listen(listener, 4096) != 0 ||
      getsockname(listener, generic, &size) != 0) {
    std::perror("listen");
    return 1;
  }
  std::cout << ntohs(address.sin_port) << '\n' << std::flush;

  const int poller = epoll_create1(0);
  watch(poller, listener, EPOLLIN);
  for (std::array<epoll_event, 256> events;;) {
    const int count = epoll_wait(poller, events.data(), events.size(), -1);
    for (int i = 0; i < count; ++i) {
      const int fd = events[static_cast<std::size_t>(i)].data.fd;
      fd == listener ? accept_one(poller, listener) : echo_one(fd);
    }
  }
}
