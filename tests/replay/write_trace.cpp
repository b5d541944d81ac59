// Writes a trace for the replay page's test.
//
// Usage: write_trace simulated|dropped|sockets
#include <gmpsched/net.hpp>
#include <gmpsched/sim.hpp>

#include <iostream>
#include <string_view>

namespace gmp = gmpsched;
using namespace std::chrono_literals;

namespace {

// A goroutine for each way of moving. The page's test knows them by name.
void one_of_each() {
  const gmp::chan<int> numbers;
  gmp::scope all;
  all.go({.name = "blocker"}, [] { gmp::blocking([] { gmp::sim::syscall(8ms); }); });
  all.go({.name = "receiver"}, [numbers] { static_cast<void>(numbers.recv()); });
  all.go({.name = "</span><img src=x onerror=\"window.hacked=1\">"}, [] { gmp::sleep_for(6ms); });
  for (int i = 0; i < 3; ++i) {
    all.go({.name = "hog"}, [] { gmp::sim::work(12ms); });
  }
  for (int i = 0; i < 24; ++i) {
    all.go([] {
      gmp::sim::work(300us);
      gmp::yield();
      gmp::sim::work(300us);
    });
  }
  gmp::sleep_for(30ms);
  for (int i = 0; i < 6; ++i) {
    all.go([] { gmp::sim::work(1ms); });
  }
  numbers.send(1);
  all.wait();
}

void write_simulated(std::size_t events) {
  gmp::sim::costs costs = gmp::sim::costs::none();  // the defaults change with calibration
  costs.wake_up = 20us;
  costs.steal = 1us;
  gmp::sim::scheduler<gmp::queue::ring<8>> scheduler({.procs = 3, .time_slice = 2ms},
                                                     {.costs = costs});
  scheduler.start_trace(events);
  scheduler.run(one_of_each);
  scheduler.stop_trace(std::cout);
}

// With one P and no preemption the order is certain: the server waits before the client dials.
void write_sockets() {
  gmp::scheduler<gmp::preempt::none> scheduler({.procs = 1});
  scheduler.start_trace();
  scheduler.run([] {
    auto listener = gmp::net::listen("127.0.0.1:0");
    gmp::scope server;
    server.go({.name = "server"}, [&] { static_cast<void>(listener.accept()); });
    gmp::sleep_for(1ms);
    const gmp::net::conn client = gmp::net::dial(listener.address());
    server.wait();
  });
  scheduler.stop_trace(std::cout);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view kind = argc == 2 ? argv[1] : "";
  if (kind == "sockets") {
    write_sockets();
  } else if (kind == "simulated" || kind == "dropped") {
    write_simulated(kind == "dropped" ? 64 : 65536);
  } else {
    std::cerr << "Usage: write_trace simulated|dropped|sockets\n";
    return 2;
  }
}
