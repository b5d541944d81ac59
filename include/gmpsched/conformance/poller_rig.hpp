// A poller with sockets to watch, which checks every call that it passes on.
#pragma once

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <span>
#include <system_error>

#include "gmpsched/conformance/session.hpp"
#include "gmpsched/core/duration.hpp"
#include "gmpsched/os/descriptor.hpp"
#include "gmpsched/os/descriptor_calls.hpp"
#include "gmpsched/policy/poller/concept.hpp"

namespace gmpsched::conformance::detail {

// The poller watches `near`, and the check works on `far`.
struct socket_pair {
  socket_pair() {
    std::array<int, 2> ends{};
    if (os::make_socket_pair(ends) != 0) {
      throw inconclusive{"no socket could be opened"};
    }
    near = os::descriptor(ends[0]);
    far = os::descriptor(ends[1]);
  }

  os::descriptor near;
  os::descriptor far;
};

// Returns whether there was room.
inline bool send_block(const os::descriptor& socket) noexcept {
  const std::array<char, 1024> block{};
  return ::send(socket.get(), block.data(), block.size(), MSG_NOSIGNAL) > 0;
}

inline void drain(const os::descriptor& socket) noexcept {
  std::array<char, 4096> block{};
  while (::recv(socket.get(), block.data(), block.size(), 0) > 0) {
  }
}

// It allocates only on a fault.
template <class Policy>
class poller_rig {
 public:
  static constexpr std::size_t socket_count = 12;

  explicit poller_rig(const check_options& settings)
      : patience_(core::to_nanos(settings.patience)) {}

  socket_pair& socket(std::size_t index) noexcept { return sockets_[index]; }
  [[nodiscard]] os::nanos patience() const noexcept { return patience_; }
  [[nodiscard]] os::nanos end_of_patience() const noexcept {
    return os::later_by(os::now(), patience_);
  }

  // All that has been reported of a socket since forget().
  [[nodiscard]] unsigned seen(std::size_t index) const noexcept { return seen_[index]; }

  void add(std::size_t index) {
    std::errc error{};
    watching_errno([&] { error = policy_.add(fd(index), first_token + index); });
    require(error == std::errc(), "add", "it refused a socket");
  }

  void want(std::size_t index, unsigned readiness) {
    watching_errno([&] { policy_.want(fd(index), readiness); });
  }

  void remove(std::size_t index) {
    watching_errno([&] { policy_.remove(fd(index)); });
  }

  void interrupt() {
    watching_errno([&] { policy_.interrupt(); });
  }

  // There is room for fewer events than there are sockets.
  void wait(os::nanos deadline) {
    constexpr std::size_t room = 4;
    std::array<poller::event, poller::batch> events{};
    std::size_t count = 0;
    watching_errno([&] { count = policy_.wait(deadline, std::span(events).first(room)); });
    require(count <= room, "batch", "wait gave more events than there was room for");
    for (const poller::event& event : std::span(events).first(count)) {
      require(event.token - first_token < socket_count, "token",
              "an event has a token that was never added");
      seen_[event.token - first_token] |= event.readiness;
    }
  }

  // Takes what is pending, and forgets all that was seen.
  void forget() {
    for (std::size_t i = 0; i < socket_count; ++i) {
      wait(poller::at_once);
    }
    seen_ = {};
  }

  // An event that comes only with the deadline did not end the wait, and so does not count.
  void await(std::size_t index, unsigned readiness, const char* rule, const char* detail) {
    const os::nanos deadline = end_of_patience();
    while ((seen(index) & readiness) != readiness) {
      wait(deadline);
      require(os::now() < deadline, rule, detail);
    }
  }

 private:
  // The scheduler's tokens use all 64 bits.
  static constexpr std::uint64_t first_token = 0xabcd'7fff'0000'1000;

  [[nodiscard]] int fd(std::size_t index) const noexcept { return sockets_[index].near.get(); }

  static void watching_errno(auto call) {
    errno = EDOM;
    call();
    require(errno == EDOM, "errno", "a call changed errno");
  }

  os::nanos patience_;
  std::array<socket_pair, socket_count> sockets_;
  std::array<unsigned, socket_count> seen_{};
  Policy policy_;
};

}  // namespace gmpsched::conformance::detail
