// Accepting connections on a TCP or Unix address.
#pragma once

#include <atomic>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "gmpsched/net/conn.hpp"
#include "gmpsched/net/open.hpp"
#include "gmpsched/os/socket_file.hpp"
#include "gmpsched/time/sleep.hpp"

namespace gmpsched::net {

// Any number of `accept` and `close` calls may use it at once.
class listener : public detail::socket {
 public:
  listener() = default;

  // For `listen`, with a socket that is bound.
  listener(os::descriptor fd, const endpoint& local)
      : socket(std::make_unique<detail::socket_state>(std::move(fd))), address_(local.to_string()) {
    if (!local.is_ip() && !os::is_abstract(local.host())) {
      file_.store(new os::socket_file(local.host()));
    }
  }

  listener(listener&& other) noexcept { *this = std::move(other); }

  listener& operator=(listener&& other) noexcept {
    if (this != &other) {
      close();
      address_ = std::move(other.address_);
      file_.store(other.file_.exchange(nullptr));
      socket::operator=(std::move(other));
    }
    return *this;
  }

  ~listener() { close(); }

  // In the form that `dial` takes, with the port that the system chose. It outlasts `close`.
  [[nodiscard]] std::string address() const { return address_; }

  conn accept(std::error_code& error) {
    os::socket_address peer;
    const long result =
        perform({detail::readable, "accept"}, [&](int fd) { return os::accept(fd, peer); });
    if (result == -EMFILE || result == -ENFILE || result == -ENOBUFS || result == -ENOMEM) {
      // Trying again fails at once, so a loop that does must leave time for others to free some.
      gmpsched::detail::sleep(os::millisecond);
    }
    if (!detail::succeeded(result, error)) {
      return {};
    }
    os::descriptor fd(static_cast<int>(result));
    return conn(std::make_unique<detail::socket_state>(std::move(fd), peer));
  }

  conn accept() {
    return detail::or_throw({"accept"}, [&](auto& error) { return accept(error); });
  }

  // Also removes the file of a Unix socket.
  void close() noexcept {
    delete file_.exchange(nullptr);
    socket::close();
  }

  void close(std::error_code& error) noexcept {
    close();
    error.clear();
  }

 private:
  std::string address_;
  std::atomic<os::socket_file*> file_{nullptr};  // owned; the first of several closes takes it
};

inline listener listen(std::string_view address, const listen_options& options,
                       std::error_code& error) {
  if (options.backlog < 0) {
    core::fail<std::invalid_argument>("gmpsched: a listener's backlog must not be negative");
  }
  os::descriptor fd = detail::bind_to(address, SOCK_STREAM, options, error);
  os::socket_address local;
  if (error || !detail::succeeded(os::local_address(fd.get(), local), error)) {
    return {};
  }
  listener bound(std::move(fd), endpoint(local));
  // The kernel cuts a backlog down to its limit.
  const int backlog = options.backlog > 0 ? options.backlog : std::numeric_limits<int>::max();
  if (!detail::succeeded(os::listen(bound.native_handle(), backlog), error)) {
    return {};
  }
  return bound;
}

inline listener listen(std::string_view address, std::error_code& error) {
  return listen(address, {}, error);
}

inline listener listen(std::string_view address, const listen_options& options = {}) {
  return detail::or_throw({"listen", &address},
                          [&](auto& error) { return listen(address, options, error); });
}

}  // namespace gmpsched::net
