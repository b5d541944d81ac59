// Addresses: "host:port", "[::1]:port" and "unix:path".
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

#include "gmpsched/net/error.hpp"
#include "gmpsched/os/socket_address.hpp"

namespace gmpsched::net {
namespace detail {

inline constexpr std::string_view unix_prefix = "unix:";

}  // namespace detail

// An address that needs no lookup. `resolve` makes them from text.
class endpoint {
 public:
  endpoint() = default;
  explicit endpoint(const os::socket_address& address) noexcept : address_(address) {}

  [[nodiscard]] bool is_ip() const noexcept { return family() == AF_INET || family() == AF_INET6; }
  [[nodiscard]] int family() const noexcept { return address_.family(); }
  [[nodiscard]] std::uint16_t port() const noexcept { return os::port_of(address_); }
  [[nodiscard]] const os::socket_address& native() const noexcept { return address_; }

  // The numeric host, or the path of a Unix socket.
  [[nodiscard]] std::string host() const {
    return is_ip() ? os::ip_text(address_) : os::unix_text(address_);
  }

  // In the form that `dial` takes.
  [[nodiscard]] std::string to_string() const {
    const std::string text = host();
    if (!is_ip()) {
      return family() == AF_UNIX ? std::string(detail::unix_prefix) + text : "";
    }
    const bool needs_brackets = text.find(':') != std::string::npos;
    return (needs_brackets ? "[" + text + "]:" : text + ":") + std::to_string(port());
  }

  friend bool operator==(const endpoint& a, const endpoint& b) {
    return a.family() == AF_UNIX
               ? b.family() == AF_UNIX && a.host() == b.host()
               : a.is_ip() == b.is_ip() && a.port() == b.port() && a.host() == b.host();
  }

 private:
  os::socket_address address_;
};

namespace detail {

struct parsed_address {
  std::optional<endpoint> known;  // if it needs no lookup
  std::string_view name;          // otherwise; empty for ":port"
  std::uint16_t port = 0;
};

// getaddrinfo would take "010.0.0.1" or "0x7f.1" for a number, and not the one that it looks like.
// So, as in a URL, a name cannot end in a number.
inline bool is_host_name(std::string_view name) noexcept {
  constexpr std::size_t longest_name = 254;
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto is_allowed = [&](char c) {
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '-' ||
           c == '_' || c == '.';
  };
  const std::string_view last_label = name.substr(name.rfind('.') + 1);
  const bool is_number =
      !last_label.empty() && (last_label.starts_with("0x") || last_label.starts_with("0X") ||
                              std::ranges::all_of(last_label, is_digit));
  return name.size() <= longest_name && std::ranges::all_of(name, is_allowed) && !is_number;
}

inline parsed_address parse_address(std::string_view text, std::error_code& error) {
  const bool has_nul = text.find('\0') != std::string_view::npos;
  parsed_address parsed;
  error.clear();
  if (text.starts_with(unix_prefix)) {
    if (const auto local = os::parse_unix(text.substr(unix_prefix.size())); local && !has_nul) {
      parsed.known.emplace(*local);
    } else {
      error = errc::bad_path;
    }
    return parsed;
  }
  const std::size_t colon = text.rfind(':');
  const auto port = os::parse_decimal<std::uint16_t>(text.substr(colon + 1));
  if (colon == std::string_view::npos || !port) {
    error = errc::bad_port;
    return parsed;
  }
  parsed.port = *port;
  const std::string_view host = text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  const auto ip = os::parse_ip(bracketed ? host.substr(1, host.size() - 2) : host, *port);
  if (ip && !has_nul && bracketed == (ip->family() == AF_INET6)) {
    parsed.known.emplace(*ip);
  } else if (is_host_name(host)) {
    parsed.name = host;
  } else {
    error = errc::bad_host;
  }
  return parsed;
}

}  // namespace detail
}  // namespace gmpsched::net
