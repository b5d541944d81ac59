// Reaches every system call that the library makes, so that linking it shows that a platform has
// them all. It passes by returning zero.
#include <gmpsched/conformance.hpp>
#include <gmpsched/gmpsched.hpp>
#include <gmpsched/net.hpp>
#include <gmpsched/sim.hpp>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <sstream>
#include <string>

namespace {

namespace gmp = gmpsched;
namespace net = gmpsched::net;

bool streams_work() {
  net::listener listener = net::listen("127.0.0.1:0", {.reuse_port = true});
  net::conn client = net::dial(listener.address());
  std::array<char, 1> byte{};
  return client.write(std::string("x")) == 1 && listener.accept().read(byte) == 1;
}

bool datagrams_work() {
  net::udp_socket socket = net::listen_udp("127.0.0.1:0");
  std::array<char, 1> byte{};
  socket.write_to(byte, net::resolver::system().resolve(socket.local_address()).front());
  return socket.read_from(byte).size == 1;
}

bool signals_arrive() {
  const gmp::signal_channel signals{SIGUSR1};
  std::raise(SIGUSR1);
  return signals.recv() == SIGUSR1;
}

bool dump_shows_a_sleeper(gmp::scheduler<>& scheduler) {
  gmp::go({.name = "sleeper"}, [] { gmp::sleep_for(std::chrono::hours(1)); });
  gmp::sleep_for(std::chrono::milliseconds(10));
  std::ostringstream dump;
  scheduler.dump(dump);
  return dump.str().find("sleeper") != std::string::npos;
}

}  // namespace

int main() {
  gmp::scheduler<> scheduler;
  const bool passed = scheduler.run([&] {
    return streams_work() && datagrams_work() && signals_arrive() &&
           dump_shows_a_sleeper(scheduler);
  });
  return passed && gmp::check_policy_alone<gmp::poller::poll>().passed() ? EXIT_SUCCESS
                                                                         : EXIT_FAILURE;
}
