// What connections, listeners and UDP sockets have in common.
#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <system_error>
#include <type_traits>
#include <utility>

#include "gmpsched/net/endpoint.hpp"
#include "gmpsched/net/error.hpp"
#include "gmpsched/net/pollable.hpp"
#include "gmpsched/time/clock.hpp"

namespace gmpsched::net::detail {

struct socket_state {
  explicit socket_state(os::descriptor fd, const os::socket_address& remote = {}) noexcept
      : io(std::move(fd)) {
    if (endpoint(remote).is_ip()) {
      peer = {remote.get(), remote.size()};
    }
  }

  pollable io;
  os::ip_address peer;  // kept, because the kernel forgets it at a reset; empty for a Unix socket
};

using socket_pointer = std::unique_ptr<socket_state>;

// Move-only. One that was default-constructed or moved from behaves as if closed.
class socket {
 public:
  [[nodiscard]] bool is_open() const noexcept { return native_handle() >= 0; }
  explicit operator bool() const noexcept { return is_open(); }

  // -1 once closed. It is non-blocking, and must stay so.
  [[nodiscard]] int native_handle() const noexcept { return state_ ? state_->io.number() : -1; }

  // Whoever waits on the socket gets `errc::closed`. A second close does nothing.
  void close() noexcept {
    if (state_) {
      state_->io.close();
    }
  }

  void close(std::error_code& error) noexcept {
    close();
    error.clear();
  }

  std::string local_address(std::error_code& error) const {
    return address_from(os::local_address, error);
  }

  [[nodiscard]] std::string local_address() const {
    return or_throw({"local_address"}, [&](auto& error) { return local_address(error); });
  }

  // From `time` on, calls fail with `timed_out`: those that are waiting too.

  template <class Clock, class Duration>
  void set_deadline(std::chrono::time_point<Clock, Duration> time) {
    change_deadline(readable | writable, gmpsched::detail::deadline_at(time));
  }

  template <class Clock, class Duration>
  void set_read_deadline(std::chrono::time_point<Clock, Duration> time) {
    change_deadline(readable, gmpsched::detail::deadline_at(time));
  }

  template <class Clock, class Duration>
  void set_write_deadline(std::chrono::time_point<Clock, Duration> time) {
    change_deadline(writable, gmpsched::detail::deadline_at(time));
  }

  void clear_deadline() noexcept { change_deadline(readable | writable, os::never); }
  void clear_read_deadline() noexcept { change_deadline(readable, os::never); }
  void clear_write_deadline() noexcept { change_deadline(writable, os::never); }

  // Level-triggered: they return for as long as a read or a write would not have to wait.

  void wait_readable(std::error_code& error) { wait_for(readable, error); }
  void wait_writable(std::error_code& error) { wait_for(writable, error); }

  void wait_readable() {
    or_throw({"wait_readable"}, [&](auto& error) { wait_readable(error); });
  }

  void wait_writable() {
    or_throw({"wait_writable"}, [&](auto& error) { wait_writable(error); });
  }

  // setsockopt and getsockopt. A `bool` is passed as the `int` that they expect.

  template <class T>
    requires std::is_trivially_copyable_v<T>
  void set_option(int level, int name, const T& value, std::error_code& error) noexcept {
    const std::conditional_t<std::is_same_v<T, bool>, int, T> raw = value;
    control([&](int fd) { return os::set_option(fd, level, name, raw); }, error);
  }

  template <class T>
  void set_option(int level, int name, const T& value) {
    or_throw({"set_option"}, [&](auto& error) { set_option(level, name, value, error); });
  }

  template <class T = int>
    requires std::is_trivially_copyable_v<T>
  T option(int level, int name, std::error_code& error) const noexcept {
    std::conditional_t<std::is_same_v<T, bool>, int, T> raw{};
    control([&](int fd) { return os::get_option(fd, level, name, raw); }, error);
    return static_cast<T>(raw);
  }

  template <class T = int>
  [[nodiscard]] T option(int level, int name) const {
    return or_throw({"option"}, [&](auto& error) { return option<T>(level, name, error); });
  }

 protected:
  socket() = default;
  explicit socket(socket_pointer state) noexcept : state_(std::move(state)) {}
  socket(socket&&) noexcept = default;
  socket& operator=(socket&&) noexcept = default;
  ~socket() = default;

  [[nodiscard]] bool has_ip_peer() const noexcept { return state_ && state_->peer.size() > 0; }

  template <class Call>
  long perform(operation op, Call system_call) {
    return state_ ? state_->io.perform(op, system_call) : -EBADF;
  }

  template <class Call>
  bool control(Call system_call, std::error_code& error) const noexcept {
    return succeeded(state_ ? state_->io.control(system_call) : -EBADF, error);
  }

  std::string remote_address(std::error_code& error) const {
    if (!has_ip_peer()) {
      return address_from(os::remote_address, error);
    }
    error.clear();
    return endpoint({state_->peer.get(), state_->peer.size()}).to_string();
  }

  [[nodiscard]] std::string remote_address() const {
    return or_throw({"remote_address"}, [&](auto& error) { return remote_address(error); });
  }

 private:
  void change_deadline(unsigned directions, os::nanos deadline) noexcept {
    if (state_) {
      state_->io.set_deadline(directions, deadline);
    }
  }

  void wait_for(unsigned direction, std::error_code& error) {
    succeeded(state_ ? state_->io.wait_until_ready(direction) : -EBADF, error);
  }

  std::string address_from(long (*query)(int, os::socket_address&), std::error_code& error) const {
    os::socket_address address;
    control([&](int fd) { return query(fd, address); }, error);
    return endpoint(address).to_string();
  }

  socket_pointer state_;
};

}  // namespace gmpsched::net::detail
