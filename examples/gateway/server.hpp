// Accepts connections, holds the idle ones cheaply and stops gracefully. It knows nothing of HTTP.
#pragma once

#include <gmpsched/gmpsched.hpp>
#include <gmpsched/net.hpp>

#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>
#include <string>

namespace gateway {

namespace gmp = gmpsched;

// Called when a connection has something to read. Returns whether to keep the connection.
using handler = std::function<bool(gmp::net::conn&, const std::atomic<bool>& stopping)>;

// It starts serving when it is constructed, which must be in a goroutine.
class server {
 public:
  struct options {
    std::string address;
    std::size_t max_connections = 0;  // more wait in the kernel's backlog; 0 for no limit
    std::chrono::milliseconds idle_timeout;
  };

  server(const options& config, handler handle);
  server(const server&) = delete;
  server& operator=(const server&) = delete;
  ~server() noexcept(false);  // its scopes rethrow what a child threw

  [[nodiscard]] std::string address() const { return listener_.address(); }

  // Refuses new connections, closes the idle ones and lets handlers finish. Returns false if some
  // had to be cancelled because `grace` ran out.
  bool stop(std::chrono::milliseconds grace);

 private:
  void accept_connections();
  void attend(gmp::net::conn& conn);
  bool wait_for_request(gmp::net::conn& conn) const;
  bool run_handler(gmp::net::conn& conn);

  std::chrono::milliseconds idle_timeout_;
  handler handle_;
  gmp::net::listener listener_;
  std::atomic<bool> stopping_{false};
  // Separate scopes, because a stop cancels them at different times.
  gmp::scope handlers_;
  gmp::scope connections_;
  gmp::scope acceptor_;
};

}  // namespace gateway
