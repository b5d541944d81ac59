// The echo server on the public API. Prints its port, then serves until it is killed.
// Usage: echo_server [poll]
#include <gmpsched/gmpsched.hpp>
#include <gmpsched/net.hpp>

#include <array>
#include <iostream>
#include <string>
#include <string_view>
#include <system_error>

namespace gmp = gmpsched;

namespace {

void serve(gmp::net::conn& conn) {
  std::array<char, 1024> buffer;
  std::error_code error;
  while (const std::size_t n = conn.read(buffer, error)) {
    conn.write(std::string_view(buffer.data(), n), error);
    if (error) {
      return;
    }
  }
}

void accept_for_ever() {
  auto listener = gmp::net::listen("127.0.0.1:0");
  const std::string address = listener.address();
  std::cout << address.substr(address.rfind(':') + 1) << '\n' << std::flush;
  for (;;) {
    gmp::go([conn = listener.accept()]() mutable { serve(conn); });
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 1) {
    gmp::run(accept_for_ever);
  } else if (argc == 2 && argv[1] == std::string_view("poll")) {
    gmp::run<gmp::scheduler<gmp::poller::poll>>(accept_for_ever);
  }
  std::cerr << "Usage: echo_server [poll]\n";
  return 2;
}
