// Small tools for scenarios with sockets. All of them stay on loopback.
#pragma once

#include <gmpsched/net.hpp>

#include "support/harness.hpp"

#include <cstddef>
#include <functional>
#include <string>
#include <system_error>

namespace test {

namespace net = gmp::net;

inline constexpr const char* any_port = "127.0.0.1:0";

struct conn_pair {
  net::conn client;
  net::conn server;
};

conn_pair connected_pair(const std::string& address = any_port);

// A Unix address in a folder of its own, which is removed with it.
class unix_address {
 public:
  unix_address();
  unix_address(const unix_address&) = delete;
  unix_address& operator=(const unix_address&) = delete;
  ~unix_address();

  [[nodiscard]] std::string path() const { return folder_ + "/socket"; }
  [[nodiscard]] std::string text() const { return "unix:" + path(); }

 private:
  std::string folder_;
};

// Calls body with a TCP pair, and then with a Unix one.
void with_each_pair(const std::function<void(conn_pair&)>& body);

// A port that refuses connections, and that nobody else can take while this lives.
class refusing_port {
 public:
  [[nodiscard]] std::string address() const { return holder_.client.local_address(); }

 private:
  conn_pair holder_ = connected_pair();
};

// More than the buffers of a pair hold, once shrink_buffers has been called.
inline constexpr std::size_t too_much = std::size_t{2} << 20;
void shrink_buffers(conn_pair& pair);

// Bytes in which a lost, repeated or misplaced piece shows.
std::string pattern(std::size_t size);

std::string read_some(net::conn& conn);
std::string read_exactly(net::conn& conn, std::size_t size);
std::string read_to_end(net::conn& conn);
void echo(net::conn& conn);

// Closes with a reset instead of an end of stream.
void reset(net::conn& conn);

// The code of the std::system_error that f throws, or none.
std::error_code error_of(const action& f);

}  // namespace test
