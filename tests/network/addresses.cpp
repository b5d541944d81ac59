// Listening, dialling, options and datagrams.
#include "support/sockets.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <array>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

namespace test {
namespace {

using namespace std::string_literals;

// Fails the test if anything is looked up.
net::resolver no_lookups() {
  return net::resolver([](const std::string& name, std::error_code&) {
    EXPECT_EQ(name, "(no lookup)");
    return std::vector<std::string>();
  });
}

TEST_CASE("a numeric address needs no lookup and prints as it parses", "[defaults][net]") {
  check([] {
    const net::resolver resolver = no_lookups();
    for (const char* const text : {"127.0.0.1:0", "127.1.2.3:65535", "[::1]:80", "[fe80::1%1]:80",
                                   "unix:/a/b", "unix:relative", "unix:@abstract"}) {
      EXPECT_EQ(resolver.resolve(text).at(0).to_string(), text);
    }
    const net::endpoint mapped = resolver.resolve("[::ffff:127.0.0.1]:80").at(0);
    EXPECT_EQ(mapped.host(), "127.0.0.1");
    EXPECT_EQ(mapped.port(), 80);
    EXPECT(mapped == resolver.resolve("127.0.0.1:80").at(0));
    EXPECT(mapped != resolver.resolve("127.0.0.1:81").at(0));
    EXPECT_EQ(resolver.resolve(":80").at(0).to_string(), "[::]:80");
    EXPECT_EQ(resolver.resolve(":80").at(1).to_string(), "0.0.0.0:80");
    EXPECT_EQ(net::endpoint().to_string(), "");
  });
}

TEST_CASE("a bad address gets an error that quotes it", "[defaults][net]") {
  check([] {
    const net::resolver resolver = no_lookups();
    const auto refuses = [&](net::errc expected, const std::vector<std::string>& addresses) {
      for (const std::string& text : addresses) {
        std::error_code error;
        EXPECT(resolver.resolve(text, error).empty());
        EXPECT_EQ(text + ": " + error.message(), text + ": " + make_error_code(expected).message());
        EXPECT(error == std::errc::invalid_argument);
      }
    };
    refuses(net::errc::bad_port, {"", "80", "localhost", "localhost:", "localhost:http", "[::1]",
                                  "localhost:65536", "localhost:-1", "localhost:80 "});
    refuses(net::errc::bad_host,
            {"::1:80", "[127.0.0.1]:80", "[localhost]:80", "[::1:80", "[]:80", "127.0.0.256:80",
             "127.1:80", "0177.0.0.1:80", "0x7f000001:80", "local host:80", "http://localhost:80",
             "127.0.0.1\0x:80"s, "[::1%]:80", std::string(300, 'a') + ":80"});
    refuses(net::errc::bad_path, {"unix:", "unix:a\0b"s, "unix:" + std::string(200, 'a')});
    EXPECT(contains(message_of<std::system_error>([] { return net::dial("127.0.0.1"); }),
                    "dial \"127.0.0.1\": the address must end in a colon and a port"));
    EXPECT(contains(message_of<std::system_error>([] { return net::listen("::1:80"); }),
                    "listen \"::1:80\": the host must be"));
    EXPECT(throws<std::invalid_argument>([] { return net::listen(any_port, {.backlog = -1}); }));
  });
}

void check_both_ends(const std::string& address) {
  net::listener listener = net::listen(address);
  net::conn client = net::dial(listener.address());
  net::conn server = listener.accept();
  EXPECT_EQ(client.remote_address(), listener.address());
  EXPECT_EQ(server.local_address(), listener.address());
  EXPECT_EQ(server.remote_address(), client.local_address());
  client.write("hello");
  EXPECT_EQ(read_exactly(server, 5), "hello");
  EXPECT(error_of([&] { net::listen(listener.address()); }) == std::errc::address_in_use);
  for (const int fd : {listener.native_handle(), client.native_handle(), server.native_handle()}) {
    EXPECT_EQ(fcntl(fd, F_GETFD), FD_CLOEXEC);
  }
}

TEST_CASE("both ends of a connection agree on its addresses", "[suite][net]") {
  run_on({.procs = 1}, [] {
    check_both_ends(any_port);
    check_both_ends("localhost:0");
    check_both_ends(unix_address().text());
    check_both_ends("unix:@gmpsched-test-" + std::to_string(getpid()));
  });
}

TEST_CASE("IPv6 works wherever the system has it", "[defaults][net]") {
  std::error_code error;
  net::listen("[::1]:0", error);
  if (error) {
    WARN("IPv6 was not tested: " << error.message());
    CHECK((error == std::errc::address_not_available ||
           error == std::errc::address_family_not_supported));
  } else {
    run_on({.procs = 1}, [] { check_both_ends("[::1]:0"); });
  }
}

TEST_CASE("options start as Go sets them, and can be changed", "[defaults][net]") {
  check([] {
    conn_pair pair = connected_pair();
    EXPECT(pair.client.option<bool>(IPPROTO_TCP, TCP_NODELAY));
    EXPECT(pair.server.option<bool>(IPPROTO_TCP, TCP_NODELAY));
    pair.server.set_option(IPPROTO_TCP, TCP_NODELAY, false);
    EXPECT_EQ(pair.server.option(IPPROTO_TCP, TCP_NODELAY), 0);
    EXPECT(error_of([&] { pair.server.set_option(SOL_SOCKET, -1, 1); }) ==
           std::errc::no_protocol_option);
    const net::listener first = net::listen(any_port, {.reuse_port = true});
    EXPECT(first.option<bool>(SOL_SOCKET, SO_REUSEADDR));
    EXPECT(net::listen(first.address(), {.reuse_port = true}).is_open());
  });
}

TEST_CASE("a socket that is empty behaves as if closed", "[defaults][net]") {
  check([] {
    net::conn conn;
    conn.close();
    conn.clear_deadline();
    EXPECT(!conn);
    EXPECT(error_of([&] { read_some(conn); }) == net::errc::closed);
    EXPECT(error_of([&] { conn.write("x"); }) == net::errc::closed);
    EXPECT(error_of([&] { conn.close_write(); }) == net::errc::closed);
    EXPECT(error_of([&] { static_cast<void>(conn.remote_address()); }) == net::errc::closed);
    EXPECT(error_of([] { net::listener().accept(); }) == net::errc::closed);
  });
}

TEST_CASE("dialling a closed port is an error", "[suite][short][net]") {
  run_on_each([] {
    const refusing_port port;
    std::error_code error;
    EXPECT(!net::dial(port.address(), error));
    EXPECT(error == std::errc::connection_refused);
    EXPECT(contains(message_of<std::system_error>([&] { return net::dial(port.address()); }),
                    port.address()));
    EXPECT(error_of([] { net::dial(unix_address().text()); }) ==
           std::errc::no_such_file_or_directory);
  });
}

TEST_CASE("dialling a Unix listener with a full backlog works or fails", "[suite][net]") {
  run_on({.procs = 2}, [] {
    const unix_address address;
    net::listener listener = net::listen(address.text(), {.backlog = 1});
    std::vector<net::conn> clients;
    std::error_code error;
    while (net::conn client = net::dial(address.text(), error)) {
      clients.push_back(std::move(client));
    }
    EXPECT(error == std::errc::resource_unavailable_try_again);
    EXPECT(!clients.empty());
    for (net::conn& client : clients) {
      listener.accept().write("works");
      EXPECT_EQ(read_to_end(client), "works");
    }
  });
}

TEST_CASE("a Unix listener removes its own file and no other", "[defaults][net]") {
  check([] {
    const unix_address address;
    net::listener first = net::listen(address.text());
    EXPECT(std::filesystem::remove(address.path()));
    net::listener second = net::listen(address.text());
    first.close();
    net::listener moved = std::move(second);
    second = {};
    EXPECT(std::filesystem::exists(address.path()));
    moved.close();
    EXPECT(!std::filesystem::exists(address.path()));
  });
}

TEST_CASE("datagrams keep their boundaries and name their sender", "[suite][short][net]") {
  run_on_each([] {
    net::udp_socket server = net::listen_udp(any_port);
    net::udp_socket client = net::dial_udp(server.local_address());
    EXPECT_EQ(client.remote_address(), server.local_address());
    const std::vector<std::string> messages = {"a", "", "four", "too long"};
    auto serving = gmp::async([&] {
      for (const std::string& message : messages) {
        std::array<char, 4> buffer{};
        const net::datagram got = server.read_from(buffer);
        EXPECT_EQ(got.truncated, message.size() > buffer.size());
        EXPECT_EQ(got.from.to_string(), client.local_address());
        server.write_to({buffer.data(), got.size}, got.from);
      }
    });
    settle();
    for (const std::string& message : messages) {
      client.write(message);
    }
    for (const std::string& message : messages) {
      std::array<char, 100> buffer{};
      EXPECT_EQ(std::string(buffer.data(), client.read(buffer)), message.substr(0, 4));
    }
    serving.get();
  });
}

TEST_CASE("datagrams that cannot be sent are errors", "[defaults][net]") {
  check([] {
    net::udp_socket server = net::listen_udp(any_port);
    net::udp_socket client = net::dial_udp(server.local_address());
    EXPECT(error_of([&] { client.write(std::string(70'000, 'x')); }) == std::errc::message_size);
    EXPECT(error_of([&] { server.write("x"); }) == std::errc::destination_address_required);
    EXPECT(error_of([] { net::listen_udp(unix_address().text()); }) ==
           std::errc::address_family_not_supported);
  });
}

}  // namespace
}  // namespace test
