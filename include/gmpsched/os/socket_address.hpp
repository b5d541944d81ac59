// Socket addresses as the kernel takes them, and their text.
#pragma once

#include <arpa/inet.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "gmpsched/os/errno.hpp"

namespace gmpsched::os {

// Null unless all of `text` is a decimal number that fits.
template <class Unsigned>
std::optional<Unsigned> parse_decimal(std::string_view text) noexcept {
  Unsigned value = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  return error == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

// `Storage` is the largest kind of address that it can hold.
template <class Storage>
class basic_socket_address {
 public:
  basic_socket_address() = default;

  // Empty if the address does not fit.
  basic_socket_address(const void* bytes, std::size_t size) noexcept {
    if (size <= sizeof storage_) {
      std::memcpy(&storage_, bytes, size);
      size_ = static_cast<socklen_t>(size);
    }
  }

  [[nodiscard]] const sockaddr* get() const noexcept {
    return reinterpret_cast<const sockaddr*>(&storage_);
  }

  [[nodiscard]] socklen_t size() const noexcept { return size_; }
  [[nodiscard]] int family() const noexcept { return as<sockaddr>().sa_family; }

  template <class Kind>
  [[nodiscard]] Kind as() const noexcept {
    Kind copy{};
    std::memcpy(&copy, &storage_, std::min<std::size_t>(sizeof copy, size_));
    return copy;
  }

  // Lets a system call write the address: `call(sockaddr*, socklen_t*)` fails if negative.
  template <class Call>
  long fill(Call call) noexcept {
    socklen_t size = sizeof storage_;
    const long result = call(reinterpret_cast<sockaddr*>(&storage_), &size);
    size_ = result < 0 ? 0 : std::min<socklen_t>(size, sizeof storage_);
    return result;
  }

 private:
  Storage storage_{};
  socklen_t size_ = 0;
};

using socket_address = basic_socket_address<sockaddr_storage>;
using ip_address = basic_socket_address<sockaddr_in6>;  // a quarter of the size

inline std::uint16_t port_of(const socket_address& address) noexcept {
  switch (address.family()) {
    case AF_INET:
      return ntohs(address.as<sockaddr_in>().sin_port);
    case AF_INET6:
      return ntohs(address.as<sockaddr_in6>().sin6_port);
    default:
      return 0;
  }
}

// A numeric host: "127.0.0.1", "::1" or "fe80::1%eth0".
inline std::optional<socket_address> parse_ip(std::string_view host, std::uint16_t port) {
  const errno_keeper keeper;
  const std::size_t percent = host.find('%');
  const std::string number(host.substr(0, percent));
  if (sockaddr_in v4{}; percent == std::string_view::npos &&
                        ::inet_pton(AF_INET, number.c_str(), &v4.sin_addr) == 1) {
    v4.sin_family = AF_INET;
    v4.sin_port = htons(port);
    return socket_address(&v4, sizeof v4);
  }
  sockaddr_in6 v6{};
  if (::inet_pton(AF_INET6, number.c_str(), &v6.sin6_addr) != 1) {
    return std::nullopt;
  }
  v6.sin6_family = AF_INET6;
  v6.sin6_port = htons(port);
  if (percent != std::string_view::npos) {
    const std::string zone(host.substr(percent + 1));
    const auto index = parse_decimal<std::uint32_t>(zone);
    v6.sin6_scope_id = index ? *index : ::if_nametoindex(zone.c_str());
    if (v6.sin6_scope_id == 0) {
      return std::nullopt;
    }
  }
  return socket_address(&v6, sizeof v6);
}

// As "::ffff:127.0.0.1".
inline socket_address mapped_to_ipv6(const sockaddr_in& v4) noexcept {
  sockaddr_in6 v6{};
  v6.sin6_family = AF_INET6;
  v6.sin6_port = v4.sin_port;
  std::memset(&v6.sin6_addr.s6_addr[10], 0xff, 2);
  std::memcpy(&v6.sin6_addr.s6_addr[12], &v4.sin_addr, sizeof v4.sin_addr);
  return {&v6, sizeof v6};
}

// An IPv4 address that an IPv6 socket reports is written as IPv4.
inline std::string ip_text(const socket_address& address) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  const auto format = [&text](int family, const void* bytes) {
    return std::string(::inet_ntop(family, bytes, text.data(), text.size()));
  };
  if (address.family() == AF_INET) {
    const auto v4 = address.as<sockaddr_in>();
    return format(AF_INET, &v4.sin_addr);
  }
  const auto v6 = address.as<sockaddr_in6>();
  if (IN6_IS_ADDR_V4MAPPED(&v6.sin6_addr)) {
    return format(AF_INET, &v6.sin6_addr.s6_addr[sizeof(in6_addr) - sizeof(in_addr)]);
  }
  const std::string zone = v6.sin6_scope_id != 0 ? "%" + std::to_string(v6.sin6_scope_id) : "";
  return format(AF_INET6, &v6.sin6_addr) + zone;
}

#if defined(__linux__)
inline constexpr bool has_abstract_names = true;
#else
inline constexpr bool has_abstract_names = false;
#endif

// Whether the path is in Linux's abstract namespace, and so names no file.
constexpr bool is_abstract(std::string_view path) noexcept {
  return has_abstract_names && path.starts_with('@');
}

// Null if the path is empty or too long.
inline std::optional<socket_address> parse_unix(std::string_view path) noexcept {
  sockaddr_un local{};
  if (path.empty() || path.size() >= sizeof local.sun_path) {
    return std::nullopt;
  }
  local.sun_family = AF_UNIX;
  path.copy(local.sun_path, path.size());
  if (is_abstract(path)) {
    local.sun_path[0] = '\0';
  }
  return socket_address(
      &local, offsetof(sockaddr_un, sun_path) + path.size() + (is_abstract(path) ? 0 : 1));
}

// Empty for a socket that has no name.
inline std::string unix_text(const socket_address& address) {
  const auto local = address.as<sockaddr_un>();
  constexpr std::size_t header = offsetof(sockaddr_un, sun_path);
  const std::size_t size = std::clamp<std::size_t>(address.size(), header, sizeof local) - header;
  const std::string_view path(local.sun_path, size);
  if (has_abstract_names && path.starts_with('\0')) {
    return "@" + std::string(path.substr(1));
  }
  return std::string(path.substr(0, path.find('\0')));
}

}  // namespace gmpsched::os
