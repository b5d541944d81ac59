// Keeps connections to the upstream open between requests.
#pragma once

#include <gmpsched/gmpsched.hpp>
#include <gmpsched/net.hpp>

#include <sys/socket.h>

#include <cerrno>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

namespace gateway {

namespace gmp = gmpsched;

// It needs no bound of its own: a caller dials only when it is empty, and callers are limited.
class upstream_pool {
 public:
  std::optional<gmp::net::conn> take() {
    for (;;) {
      std::optional<gmp::net::conn> conn = pop();
      if (!conn || is_quiet(*conn)) {
        return conn;
      }
    }
  }

  void put(gmp::net::conn conn) {
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(conn));
  }

 private:
  // False if the upstream has closed it, or sent something that nobody asked for.
  static bool is_quiet(gmp::net::conn& conn) {
    char byte = 0;
    return ::recv(conn.native_handle(), &byte, 1, MSG_PEEK | MSG_DONTWAIT) < 0 && errno == EAGAIN;
  }

  std::optional<gmp::net::conn> pop() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) {
      return std::nullopt;
    }
    gmp::net::conn newest = std::move(idle_.back());
    idle_.pop_back();
    return newest;
  }

  gmp::mutex mutex_;
  std::vector<gmp::net::conn> idle_;
};

}  // namespace gateway
