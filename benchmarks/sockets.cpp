// Each does the same work as its namesake in go/sockets.go, on loopback. Change them together.
#include <gmpsched/net.hpp>

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "measure.hpp"
#include "workloads.hpp"

namespace benchmarks {
namespace {

namespace net = gmp::net;

long connect(double scale) {
  const long n = scaled(5'000, scale);
  net::listener listener = net::listen("127.0.0.1:0");
  const std::string address = listener.address();
  fan(2, [&](long side) {
    std::array<char, 1> byte{};
    for (long i = 0; i < n; ++i) {
      if (side == 0) {
        listener.accept().close();
      } else {
        check(net::dial(address).read(byte) == 0);
      }
    }
  });
  return n;
}

// An operation is 64 KiB.
long bulk(double scale) {
  const long n = scaled(20'000, scale);
  constexpr std::size_t block = 65536;
  net::listener listener = net::listen("127.0.0.1:0");
  gmp::go([n, out = net::dial(listener.address())]() mutable {
    const std::string data(block, 'x');
    for (long i = 0; i < n; ++i) {
      out.write(data);
    }
  });
  net::conn in = listener.accept();
  std::vector<char> buffer(block);
  std::size_t total = 0;
  while (const std::size_t size = in.read(buffer)) {
    total += size;
  }
  check(total == static_cast<std::size_t>(n) * block);
  return n;
}

// An operation is a datagram and its reply.
long udp(double scale) {
  const long n = scaled(30'000, scale);
  net::udp_socket server = net::listen_udp("127.0.0.1:0");
  net::udp_socket client = net::dial_udp(server.local_address());
  fan(2, [&](long side) {
    std::array<char, 64> message{};
    for (long i = 0; i < n; ++i) {
      if (side == 0) {
        const net::datagram request = server.read_from(message);
        server.write_to(message, request.from);
      } else {
        client.write(message);
        check(client.read(message) == message.size());
      }
    }
  });
  return n;
}

constexpr std::array table{
    workload{"connect", "ns/op", time_per_operation<connect>},
    workload{"bulk", "ns/op", time_per_operation<bulk>},
    workload{"udp", "ns/op", time_per_operation<udp>},
};

}  // namespace

std::span<const workload> socket_operations() { return table; }

}  // namespace benchmarks
