// Moving bytes over TCP and Unix connections.
#include "support/sockets.hpp"

#include <array>
#include <string>
#include <vector>

namespace test {
namespace {

TEST_CASE("many clients each get their own echo", "[suite][short][net]") {
  run_on_each([] {
    constexpr int clients = 20;
    net::listener listener = net::listen(any_port);
    gmp::scope server;
    server.go([&] {
      for (int i = 0; i < clients; ++i) {
        server.go([conn = listener.accept()]() mutable { echo(conn); });
      }
    });
    fan_out(clients, [&](int client) {
      net::conn conn = net::dial(listener.address());
      for (int round = 0; round < 20; ++round) {
        const std::string message = std::to_string(client) + " says " + std::to_string(round);
        EXPECT_EQ(conn.write(message), message.size());
        EXPECT_EQ(read_exactly(conn, message.size()), message);
      }
    });
  });
}

TEST_CASE("more sockets turn ready at once than one poll reports", "[suite][net]") {
  run_on({.procs = 1}, [] {
    constexpr int count = 2 * gmp::poller::batch - 100;  // and within the usual descriptor limit
    std::vector<conn_pair> pairs(count);
    gmp::scope readers;
    for (conn_pair& pair : pairs) {
      pair = connected_pair();
      readers.go([&pair] { EXPECT_EQ(read_to_end(pair.server), "ready"); });
    }
    settle();
    for (conn_pair& pair : pairs) {
      pair.client.write("ready");
      pair.client.close_write();
    }
  });
}

TEST_CASE("a reader and a writer share each end of a connection", "[suite][short][net]") {
  const std::string sent = pattern(too_much);
  run_on_each([&] {
    with_each_pair([&](conn_pair& pair) {
      shrink_buffers(pair);
      fan_out(4, [&](int role) {
        net::conn& end = role < 2 ? pair.client : pair.server;
        if (role % 2 == 0) {
          EXPECT_EQ(end.write(sent), sent.size());
          end.close_write();
        } else {
          EXPECT(read_to_end(end) == sent);
        }
      });
    });
  });
}

TEST_CASE("a vectored write sends every piece in order", "[suite][net]") {
  std::vector<std::string> pieces(40);  // more empty ones than one system call takes
  std::string whole;
  for (std::size_t i = 0; i < 200; ++i) {
    whole += pieces.emplace_back(pattern(i == 77 ? too_much : i % 3 * i * 50));
  }
  pieces.emplace_back();
  run_on({.procs = 2}, [&] {
    with_each_pair([&](conn_pair& pair) {
      shrink_buffers(pair);
      auto received = gmp::async([&] { return read_to_end(pair.server); });
      EXPECT_EQ(pair.client.write(pieces), whole.size());
      EXPECT_EQ(pair.client.write(std::vector<std::string_view>()), 0);
      EXPECT_EQ(pair.client.write({"one", std::string("two"), std::string_view("three")}), 11);
      pair.client.close();
      EXPECT(received.get() == whole + "onetwothree");
    });
  });
}

TEST_CASE("reads and writes take the usual kinds of buffer", "[defaults][net]") {
  check([] {
    auto [client, server] = connected_pair();
    const char* const text = "cd";
    client.write("ab");
    client.write(text);
    client.write(std::array{std::byte{'e'}});
    client.write(std::vector<unsigned char>{'f'});
    client.write({"ghost", 2});
    EXPECT_EQ(client.write(""), 0);
    std::array<std::byte, 2> bytes{};
    std::vector<char> letters(2);
    EXPECT_EQ(server.read(std::span<char>()), 0);
    EXPECT_EQ(server.read_full(std::span(bytes)), 2);
    EXPECT_EQ(server.read_full(letters), 2);
    EXPECT(bytes[1] == std::byte{'b'} && letters[1] == 'd');
    client.close();
    EXPECT_EQ(read_exactly(server, 100), "efgh");
  });
}

// A short read lets the next one wait for an event first. In these, it has had its only event.

TEST_CASE("an end of stream that came with the last data is seen", "[suite][short][net]") {
  run_on_each([] {
    with_each_pair([](conn_pair& pair) {
      auto received = gmp::async([&] { return read_to_end(pair.server); });
      settle();
      pair.client.write("last words");
      pair.client.close_write();
      EXPECT_EQ(received.get(), "last words");
      pair.server.write("still open");
      EXPECT_EQ(read_exactly(pair.client, 10), "still open");
    });
  });
}

TEST_CASE("data behind an urgent byte is read", "[suite][net]") {
  run_on_each([] {
    conn_pair pair = connected_pair();
    auto received = gmp::async([&] { return read_exactly(pair.server, 11); });
    settle();
    pair.client.write("before");
    EXPECT_EQ(send(pair.client.native_handle(), "!", 1, MSG_OOB), 1);
    pair.client.write("after");
    EXPECT_EQ(received.get(), "beforeafter");
  });
}

TEST_CASE("a hang-up with no data wakes the reader", "[suite][short][net]") {
  run_on_each([] {
    with_each_pair([](conn_pair& pair) {
      auto received = gmp::async([&] { return read_some(pair.server); });
      settle();
      pair.client.close();
      EXPECT_EQ(received.get(), "");
    });
  });
}

TEST_CASE("a reset wakes both the reader and the writer", "[suite][net]") {
  const std::string sent(too_much, 'x');
  run_on_each([&] {
    conn_pair pair = connected_pair();
    shrink_buffers(pair);
    gmp::scope both;
    both.go([&] {
      // The kernel reports a reset once, and then an end of stream.
      std::array<char, 1> byte{};
      std::error_code error;
      EXPECT_EQ(pair.server.read(byte, error), 0);
      EXPECT(!error || error == std::errc::connection_reset);
    });
    both.go([&] {
      std::error_code error;
      const std::size_t count = pair.server.write(sent, error);
      EXPECT(count > 0 && count < sent.size());
      EXPECT(error == std::errc::connection_reset || error == std::errc::broken_pipe);
    });
    pair.client.wait_readable();
    settle();
    reset(pair.client);
  });
}

TEST_CASE("a reset is an error, and writing after it raises no signal", "[defaults][net]") {
  check([] {
    conn_pair pair = connected_pair();
    const std::string peer = pair.client.local_address();
    reset(pair.client);
    EXPECT(error_of([&] { read_some(pair.server); }) == std::errc::connection_reset);
    EXPECT(error_of([&] { pair.server.write("x"); }) == std::errc::broken_pipe);
    EXPECT(error_of([&] { pair.server.write({"x", "y"}); }) == std::errc::broken_pipe);
    EXPECT_EQ(pair.server.remote_address(), peer);
  });
}

TEST_CASE("socket calls leave errno alone", "[suite][net]") {
  run_on_each([] {
    conn_pair pair = connected_pair();
    auto received = gmp::async([&] {
      errno = EDOM;
      read_some(pair.server);
      pair.server.close();
      return errno;
    });
    settle();
    pair.client.write("x");
    EXPECT_EQ(received.get(), EDOM);
  });
}

}  // namespace
}  // namespace test
