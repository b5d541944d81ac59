#include "support/sockets.hpp"

#include <unistd.h>
#include <array>
#include <cstdlib>

namespace test {

conn_pair connected_pair(const std::string& address) {
  net::listener listener = net::listen(address);
  net::conn client = net::dial(listener.address());
  return {std::move(client), listener.accept()};
}

// Not under TMPDIR, which may be too long for a socket's path.
unix_address::unix_address() : folder_("/tmp/gmpsched-XXXXXX") {
  EXPECT(mkdtemp(folder_.data()) != nullptr);
}

unix_address::~unix_address() { EXPECT_EQ(rmdir(folder_.c_str()), 0); }

void with_each_pair(const std::function<void(conn_pair&)>& body) {
  const unix_address local;
  for (const std::string& address : {std::string(any_port), local.text()}) {
    conn_pair pair = connected_pair(address);
    body(pair);
  }
}

void shrink_buffers(conn_pair& pair) {
  // Below two of loopback's segments, TCP would crawl.
  constexpr int size = 128 << 10;
  for (net::conn* const end : {&pair.client, &pair.server}) {
    end->set_option(SOL_SOCKET, SO_SNDBUF, size);
    end->set_option(SOL_SOCKET, SO_RCVBUF, size);
  }
}

std::string pattern(std::size_t size) {
  random_source random(size);
  std::string bytes(size, '\0');
  for (char& byte : bytes) {
    byte = static_cast<char>(random.next());
  }
  return bytes;
}

std::string read_some(net::conn& conn) {
  std::array<char, 8192> buffer{};
  return {buffer.data(), conn.read(buffer)};
}

std::string read_exactly(net::conn& conn, std::size_t size) {
  std::string bytes(size, '\0');
  bytes.resize(conn.read_full(bytes));
  return bytes;
}

std::string read_to_end(net::conn& conn) {
  std::string all;
  for (std::string part; !(part = read_some(conn)).empty();) {
    all += part;
  }
  return all;
}

void echo(net::conn& conn) {
  for (std::string part; !(part = read_some(conn)).empty();) {
    conn.write(part);
  }
}

void reset(net::conn& conn) {
  conn.set_option(SOL_SOCKET, SO_LINGER, linger{.l_onoff = 1, .l_linger = 0});
  conn.close();
}

std::error_code error_of(const action& f) {
  try {
    f();
  } catch (const std::system_error& error) {
    return error.code();
  }
  return {};
}

}  // namespace test
