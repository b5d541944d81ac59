// An HTTP gateway on Boost.Beast: streaming, a concurrency limit, timeouts and a graceful stop.
#include <gmpsched/gmpsched.hpp>

#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <optional>
#include <stdexcept>
#include <string>

#include "log.hpp"
#include "routes.hpp"
#include "server.hpp"
#include "settings.hpp"
#include "stand_in.hpp"

namespace gateway {
namespace {

using namespace std::chrono_literals;

// The soft limit is often 1,024, for the sake of programs that use select().
std::size_t raise_descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{.rlim_cur = limit.rlim_max, .rlim_max = limit.rlim_max};
  const rlim_t now = setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
  return static_cast<std::size_t>(std::min<rlim_t>(now, 1 << 30));
}

// Clients must not take the descriptors that their own requests need to reach the upstream.
std::size_t room_for_clients(const settings& config) {
  const std::size_t per_turn = config.upstream.empty() ? 2 : 1;  // the stand-in's end is here too
  const std::size_t reserved = 32 + per_turn * config.limit;
  const std::size_t descriptors = raise_descriptor_limit();
  if (descriptors <= reserved) {
    throw std::invalid_argument("--limit leaves no descriptors for clients: the process may open " +
                                std::to_string(descriptors));
  }
  return descriptors - reserved;
}

int serve(gmp::scheduler<>& scheduler, settings config) {
  const auto signals = gmp::signal_channel({SIGINT, SIGTERM});
  const std::size_t max_connections = room_for_clients(config);

  std::optional<server> stand_in;
  if (config.upstream.empty()) {
    stand_in.emplace(server::options{.address = "127.0.0.1:0", .idle_timeout = 24h},
                     serve_stand_in);
    config.upstream = stand_in->address();
  }
  server front({.address = config.listen,
                .max_connections = max_connections,
                .idle_timeout = config.idle_timeout},
               make_routes(scheduler, config));
  std::cout << "Listening on http://" << front.address() << " for up to " << max_connections
            << " connections, and forwarding to " << config.upstream << '\n'
            << std::flush;

  static_cast<void>(signals.recv());
  log_line("stopping");
  if (!front.stop(config.grace)) {
    log_line("cut off the requests that outlasted --grace");
    return EXIT_FAILURE;
  }
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace gateway

int main(int argc, char** argv) {
  if (argc == 2 && std::string_view(argv[1]) == "--help") {
    std::cout << gateway::usage;
    return EXIT_SUCCESS;
  }
  try {
    const gateway::settings config = gateway::parse_settings({argv + 1, argv + argc});
    gmpsched::scheduler<> scheduler;
    return scheduler.run([&] { return gateway::serve(scheduler, config); });
  } catch (const std::invalid_argument& error) {
    std::cerr << "gateway: " << error.what() << '\n' << gateway::usage;
    return 2;
  } catch (const std::exception& error) {
    std::cerr << "gateway: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
