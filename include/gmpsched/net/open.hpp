// Making sockets: bound to an address, or connected to one.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "gmpsched/net/resolver.hpp"
#include "gmpsched/net/socket.hpp"

namespace gmpsched::net {

struct listen_options {
  int backlog = 0;          // 0 for the system's largest
  bool reuse_port = false;  // SO_REUSEPORT: several sockets share the port and its traffic
  net::resolver resolver = net::resolver::system();
};

struct dial_options {
  net::resolver resolver = net::resolver::system();
};

namespace detail {

// `type` is SOCK_STREAM or SOCK_DGRAM. The options are only wishes, so their errors are ignored.
inline os::descriptor open_for(const endpoint& address, int type, std::error_code& error) noexcept {
  // The poller cannot tell an unconnected Unix datagram socket when its receiver has room.
  const bool supported = address.is_ip() || type == SOCK_STREAM;
  const long result = supported ? os::open_socket(address.family(), type) : -EAFNOSUPPORT;
  if (!succeeded(result, error)) {
    return {};
  }
  os::descriptor fd(static_cast<int>(result));
  if (address.is_ip() && type == SOCK_STREAM) {
    os::set_option(fd.get(), IPPROTO_TCP, TCP_NODELAY, 1);  // accepted sockets inherit it
  }
  if (address.family() == AF_INET6) {
    os::set_option(fd.get(), IPPROTO_IPV6, IPV6_V6ONLY, 0);
  }
  return fd;
}

inline os::descriptor bind_one(const endpoint& local, int type, bool reuse_port,
                               std::error_code& error) noexcept {
  os::descriptor fd = open_for(local, type, error);
  if (!error && local.is_ip() && type == SOCK_STREAM) {
    os::set_option(fd.get(), SOL_SOCKET, SO_REUSEADDR, 1);
  }
  if (!error && reuse_port) {
    succeeded(os::set_option(fd.get(), SOL_SOCKET, os::share_port, 1), error);
  }
  if (!error) {
    succeeded(os::bind(fd.get(), local.native()), error);
  }
  return fd;
}

// Takes the first address that this machine has. Of a name's addresses IPv4 goes first, as in Go.
inline os::descriptor bind_to(std::string_view address, int type, const listen_options& options,
                              std::error_code& error) {
  core::refuse_if_simulated();
  std::vector<endpoint> candidates = options.resolver.resolve(address, error);
  if (!address.starts_with(':')) {
    const auto is_ipv4 = [](const endpoint& local) { return local.family() == AF_INET; };
    std::ranges::rotate(candidates, std::ranges::find_if(candidates, is_ipv4));
  }
  for (const endpoint& local : candidates) {
    os::descriptor fd = bind_one(local, type, options.reuse_port, error);
    if (error != std::errc::address_family_not_supported &&
        error != std::errc::address_not_available) {
      return fd;
    }
  }
  return {};
}

// The kernel may give a socket the very port that it dials, if nobody listens there.
inline bool is_connected_to_itself(int fd) {
  os::socket_address local;
  os::socket_address remote;
  return os::local_address(fd, local) == 0 && os::remote_address(fd, remote) == 0 &&
         os::port_of(local) == os::port_of(remote) && endpoint(local) == endpoint(remote);
}

inline socket_pointer connect_one(const endpoint& peer, int type, os::nanos deadline,
                                  std::error_code& error) {
  os::descriptor fd = open_for(peer, type, error);
  if (error) {
    return nullptr;
  }
  long result = os::connect(fd.get(), peer.native());
  auto state = std::make_unique<socket_state>(std::move(fd), peer.native());
  if (result == -EINPROGRESS) {
    state->io.set_deadline(writable, deadline);
    result = state->io.perform({writable, "dial"}, os::connect_result);
    state->io.set_deadline(writable, os::never);
  }
  if (result == 0 && peer.is_ip() && is_connected_to_itself(state->io.number())) {
    result = -ECONNREFUSED;
  }
  return succeeded(result, error) ? std::move(state) : nullptr;
}

// Under a timeout, an address that does not answer must leave time for those after it.
inline os::nanos deadline_for_one_of(std::size_t addresses) noexcept {
  constexpr os::nanos shortest_share = 2 * os::second;
  const core::cancel_node* const node = core::active_node(core::current_worker());
  if (addresses == 1 || node == nullptr || node->deadline() == os::never) {
    return os::never;
  }
  const os::nanos now = core::now();
  const os::nanos share = (node->deadline() - now) / static_cast<os::nanos>(addresses);
  return now + std::max(share, shortest_share);
}

// Tries each address in turn. If none answers, the error is that of the first.
inline socket_pointer connect_to(std::string_view address, int type, const dial_options& options,
                                 std::error_code& error) {
  core::refuse_if_simulated();
  const std::vector<endpoint> peers = options.resolver.resolve(address, error);
  for (std::size_t i = 0; i < peers.size(); ++i) {
    std::error_code failure;
    if (auto state = connect_one(peers[i], type, deadline_for_one_of(peers.size() - i), failure)) {
      error.clear();
      return state;
    }
    if (!error || error == std::errc::address_family_not_supported) {
      error = failure;
    }
  }
  return nullptr;
}

}  // namespace detail
}  // namespace gmpsched::net
