// Starts an echo server on one CPU and drives it over loopback from another, with one 64-byte
// message in flight on each active connection. Prints the server's CPU nanoseconds a message, its
// bytes a connection, and the messages a second.
// Usage: echo_load CONNECTIONS ACTIVE SECONDS SERVER [ARGUMENT...]
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <span>
#include <string>
#include <vector>

namespace {

void check(bool ok, const char* what) {
  if (!ok) {
    std::perror(what);
    std::exit(1);
  }
}

// To the CPU of this rank among those allowed, or to the last if there are too few.
void pin(int rank) {
  cpu_set_t allowed{};
  check(sched_getaffinity(0, sizeof allowed, &allowed) == 0, "affinity");
  cpu_set_t chosen{};
  for (std::size_t cpu = 0; cpu < CPU_SETSIZE && rank >= 0; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) {
      CPU_ZERO(&chosen);
      CPU_SET(cpu, &chosen);
      --rank;
    }
  }
  check(sched_setaffinity(0, sizeof chosen, &chosen) == 0, "pin");
}

void raise_descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

// It ends when this process does.
class server {
 public:
  explicit server(char** command) {
    std::array<int, 2> output{};
    check(pipe(output.data()) == 0, "pipe");
    pid_ = fork();
    check(pid_ >= 0, "fork");
    if (pid_ == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      pin(0);
      setenv("GOMAXPROCS", "1", 1);
      dup2(output[1], STDOUT_FILENO);
      execv(command[0], command);
      check(false, command[0]);
    }
    close(output[1]);
    check(std::fscanf(fdopen(output[0], "r"), "%hu", &port_) == 1, "the server's port");
  }

  [[nodiscard]] int connect() const {
    const sockaddr_in address{AF_INET, htons(port_), {htonl(INADDR_LOOPBACK)}, {}};
    const int fd = socket(AF_INET, SOCK_STREAM, 0);
    check(fd >= 0, "socket");
    check(::connect(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0,
          "connect");
    const int on = 1;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    const timeval patience{.tv_sec = 30, .tv_usec = 0};
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    return fd;
  }

  [[nodiscard]] double cpu_nanoseconds() const {
    clockid_t id{};
    timespec time{};
    check(clock_getcpuclockid(pid_, &id) == 0 && clock_gettime(id, &time) == 0, "CPU clock");
    return (1e9 * static_cast<double>(time.tv_sec)) + static_cast<double>(time.tv_nsec);
  }

  // Resident memory plus page tables, in bytes.
  [[nodiscard]] long footprint() const {
    long total = 0;
    std::ifstream status("/proc/" + std::to_string(pid_) + "/status");
    for (std::string line; std::getline(status, line);) {
      if (line.starts_with("VmRSS:") || line.starts_with("VmPTE:")) {
        total += std::stol(line.substr(line.find(':') + 1)) * 1024;
      }
    }
    return total;
  }

 private:
  pid_t pid_ = 0;
  std::uint16_t port_ = 0;
};

constexpr ssize_t message_size = 64;
using message = std::array<char, message_size>;

constexpr message question = [] {
  message text{};
  text.fill('x');
  return text;
}();

void ask(int fd) { check(send(fd, question.data(), message_size, 0) == message_size, "send"); }

void hear(int fd) {
  message reply;
  check(recv(fd, reply.data(), message_size, MSG_WAITALL) == message_size && reply == question,
        "reply");
}

// Each has had one reply. In groups, or a server on poll(2) would go over all of them for each.
std::vector<int> connect_all(const server& echo, std::size_t count) {
  constexpr std::size_t group = 100;
  std::vector<int> sockets;
  for (std::size_t heard = 0; heard < count; ++heard) {
    while (heard % group == 0 && sockets.size() < std::min(heard + group, count)) {
      ask(sockets.emplace_back(echo.connect()));
    }
    hear(sockets[heard]);
  }
  return sockets;
}

// Returns the number of messages.
long drive(int poller, std::chrono::duration<double> length) {
  const auto end = std::chrono::steady_clock::now() + length;
  long messages = 0;
  std::array<epoll_event, 256> events;
  do {
    const int count = epoll_wait(poller, events.data(), events.size(), 30'000);
    check(count > 0, "no reply");
    for (std::size_t i = 0; i < static_cast<std::size_t>(count); ++i) {
      hear(events[i].data.fd);
      ask(events[i].data.fd);
    }
    messages += count;
  } while (std::chrono::steady_clock::now() < end);
  return messages;
}

}  // namespace

int main(int argc, char** argv) {
  const int connections = argc >= 5 ? std::atoi(argv[1]) : 0;
  const int active = argc >= 5 ? std::atoi(argv[2]) : 0;
  const double seconds = argc >= 5 ? std::atof(argv[3]) : 0;
  if (active < 1 || active > connections || !(seconds > 0)) {
    std::fputs("Usage: echo_load CONNECTIONS ACTIVE SECONDS SERVER [ARGUMENT...]\n", stderr);
    return 2;
  }
  raise_descriptor_limit();
  const server echo(argv + 4);
  pin(1);

  const int poller = epoll_create1(0);
  const long before = echo.footprint();
  const std::vector<int> sockets = connect_all(echo, static_cast<std::size_t>(connections));
  for (const int fd : std::span(sockets).first(static_cast<std::size_t>(active))) {
    epoll_event event{EPOLLIN, {.fd = fd}};
    epoll_ctl(poller, EPOLL_CTL_ADD, fd, &event);
    ask(fd);
  }
  const long bytes = echo.footprint() - before;

  const double cpu = echo.cpu_nanoseconds();
  const auto messages = static_cast<double>(drive(poller, std::chrono::duration<double>(seconds)));
  std::printf("%.0f %ld %.0f\n", (echo.cpu_nanoseconds() - cpu) / messages, bytes / connections,
              messages / seconds);
}
