// The gateway's command line.
#pragma once

#include <chrono>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace gateway {

struct client_timeouts {
  std::chrono::milliseconds read{10'000};
  std::chrono::milliseconds write{10'000};
};

struct settings {
  std::string listen = "127.0.0.1:8080";
  std::string upstream;  // empty: start a stand-in
  std::size_t limit = 256;
  std::chrono::milliseconds queue_timeout{1'000};
  std::chrono::milliseconds upstream_timeout{30'000};
  client_timeouts client;
  std::chrono::milliseconds idle_timeout{120'000};
  std::chrono::milliseconds grace{10'000};
};

inline constexpr std::string_view usage = R"(Usage: gateway [OPTION VALUE]...
  --listen ADDRESS       where to listen (127.0.0.1:8080)
  --upstream ADDRESS     where to forward requests (a built-in stand-in)
  --limit N              requests at the upstream at a time (256)
  --queue-timeout MS     wait for a turn under that limit; then 503 (1000)
  --upstream-timeout MS  wait for a reply's header, then 504; and for each later piece (30000)
  --read-timeout MS      wait for the rest of a request; then 408 (10000)
  --write-timeout MS     wait for a client to take each piece of a reply (10000)
  --idle-timeout MS      keep a connection that has no request (120000)
  --grace MS             let requests finish after SIGTERM or SIGINT (10000)
)";

// Throws std::invalid_argument, naming the option at fault.
settings parse_settings(std::span<char* const> arguments);

}  // namespace gateway
