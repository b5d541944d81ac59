#include "probes.hpp"

#include <gmpsched/lab.hpp>
#include <gmpsched/net.hpp>

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <string>
#include <vector>

namespace gmp = gmpsched;
namespace lab = gmp::lab;
using namespace std::chrono_literals;

namespace study {
namespace {

void echo(gmp::net::conn& peer) {
  std::array<char, 1> byte{};
  while (peer.read(byte) > 0) {
    peer.write(byte);
  }
}

void round_trip(gmp::net::conn& peer) {
  std::array<char, 1> byte{};
  peer.write(byte);
  peer.read(byte);
}

}  // namespace

lab::measures wake_ups::operator()(lab::trial& current) const {
  const gmp::chan<gmp::clock::time_point> calls(count);  // so that a send never waits
  std::vector<double> latencies;
  latencies.reserve(count);
  auto sleeper = gmp::async([&] {
    for (const gmp::clock::time_point sent : calls) {
      latencies.push_back(lab::to_seconds(gmp::clock::now() - sent));
    }
  });
  gmp::sleep_for(1ms);

  gmp::core::random_source random(current.seed());
  current.restart_timing();
  for (std::size_t sent = 0; sent < count; ++sent) {
    gmp::sim::work(mean_gap * (50 + random.below(101)) / 100);  // never in step with sysmon
    calls.send(gmp::clock::now());
  }
  const lab::timing time = current.stop_timing();
  calls.close();
  sleeper.get();
  return {{"gap_seconds", lab::to_seconds(mean_gap)},
          {"latency_mean_seconds", lab::mean(latencies)},
          {"cores_used", lab::to_seconds(time.cpu) / lab::to_seconds(time.elapsed)}};
}

lab::measures round_trips::operator()(lab::trial& current) const {
  // Unix sockets, since this many TCP connections would use up the ports while they linger.
  const std::string file = "gmpsched-study-" + std::to_string(::getpid());
  auto listener =
      gmp::net::listen("unix:" + (std::filesystem::temp_directory_path() / file).string());
  gmp::wait_group starting;
  gmp::scope servers;
  std::vector<gmp::net::conn> clients;  // closing them ends the servers
  for (std::size_t made = 0; made < connections; ++made) {
    clients.push_back(gmp::net::dial(listener.address()));
    starting.add(1);
    servers.go([&starting, peer = listener.accept()]() mutable {
      starting.done();
      echo(peer);
    });
  }
  starting.wait();  // or the readers' first turns would be timed
  round_trip(clients.back());

  current.restart_timing();
  for (std::size_t made = 0; made < count; ++made) {
    round_trip(clients.back());
  }
  const double seconds = lab::to_seconds(current.stop_timing().elapsed);
  return {{"connections", static_cast<double>(connections)},
          {"round_trip_seconds", seconds / static_cast<double>(count)}};
}

std::size_t make_room_for_connections() {
  constexpr rlim_t for_other_uses = 64;
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
  ::getrlimit(RLIMIT_NOFILE, &limit);
  return (std::max(limit.rlim_cur, for_other_uses) - for_other_uses) / 2;
}

}  // namespace study
