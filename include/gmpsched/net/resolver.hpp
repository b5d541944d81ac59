// From the text of an address to endpoints.
#pragma once

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "gmpsched/net/endpoint.hpp"
#include "gmpsched/net/lookup_pool.hpp"
#include "gmpsched/os/name_lookup.hpp"

namespace gmpsched::net {

// The `lookup_function` that calls getaddrinfo.
inline std::vector<std::string> system_lookup(const std::string& name, std::error_code& error) {
  os::lookup_result result = os::look_up(name);
  if (result.system_error != 0) {
    error.assign(result.system_error, std::generic_category());
  } else if (result.failure == os::lookup_failure::not_found) {
    error = errc::host_not_found;
  } else if (result.failure == os::lookup_failure::try_again) {
    error = errc::lookup_try_again;
  } else if (result.failure == os::lookup_failure::other) {
    error = errc::lookup_failed;
  }
  return std::move(result.hosts);
}

// A copyable handle. Callers that want the same name at the same time share one lookup, and one
// that is cancelled leaves at once. Nothing is cached.
class resolver {
 public:
  explicit resolver(lookup_function function = system_lookup, std::size_t max_threads = 16) {
    if (!function || max_threads == 0) {
      core::fail<std::invalid_argument>(
          "gmpsched: a resolver needs a lookup function, and max_threads must be positive");
    }
    pool_ = std::make_shared<detail::lookup_pool>(std::move(function), max_threads);
  }

  // Declared so that a move copies, and leaves no empty handle.
  resolver(const resolver&) = default;
  resolver& operator=(const resolver&) = default;

  // The one that is used unless a call names another. Never destroyed.
  [[gnu::visibility("default")]] static const resolver& system() {
    static const resolver* const shared = new resolver;
    return *shared;
  }

  // At least one endpoint, best first. An empty host gives the wildcards of IPv6 and IPv4.
  std::vector<endpoint> resolve(std::string_view address, std::error_code& error) const {
    core::safepoint();
    core::throw_if_cancelled(core::current_worker());
    const detail::parsed_address parsed = detail::parse_address(address, error);
    if (error) {
      return {};
    }
    if (parsed.known) {
      return {*parsed.known};
    }
    const std::vector<std::string> hosts = parsed.name.empty()
                                               ? std::vector<std::string>{"::", "0.0.0.0"}
                                               : pool_->look_up(std::string(parsed.name), error);
    if (error) {
      return {};
    }
    std::vector<endpoint> found;
    for (const std::string& host : hosts) {
      if (const auto ip = os::parse_ip(host, parsed.port)) {
        found.emplace_back(*ip);
      }
    }
    if (found.empty()) {
      error = hosts.empty() ? errc::host_not_found : errc::lookup_failed;
    }
    return found;
  }

  [[nodiscard]] std::vector<endpoint> resolve(std::string_view address) const {
    return detail::or_throw({"resolve", &address},
                            [&](auto& error) { return resolve(address, error); });
  }

 private:
  std::shared_ptr<detail::lookup_pool> pool_;
};

inline std::vector<endpoint> resolve(std::string_view address, std::error_code& error) {
  return resolver::system().resolve(address, error);
}

inline std::vector<endpoint> resolve(std::string_view address) {
  return resolver::system().resolve(address);
}

}  // namespace gmpsched::net
