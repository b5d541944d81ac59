// UDP sockets.
#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <system_error>
#include <utility>

#include "gmpsched/net/buffer.hpp"
#include "gmpsched/net/open.hpp"
#include "gmpsched/net/socket.hpp"

namespace gmpsched::net {

// What `read_from` has received.
struct datagram {
  std::size_t size = 0;  // in the buffer
  endpoint from;
  bool truncated = false;  // it was larger than the buffer, and the rest is lost
};

// Each call moves one whole datagram, so any number of them may use it at once.
class udp_socket : public detail::socket {
 public:
  udp_socket() = default;
  explicit udp_socket(detail::socket_pointer state) noexcept : socket(std::move(state)) {}

  using socket::remote_address;

  datagram read_from(mutable_buffer buffer, std::error_code& error) {
    os::socket_address sender;
    bool truncated = false;
    const long result = perform({detail::readable, "read"}, [&](int fd) {
      return os::receive_from(fd, {buffer.data(), buffer.size()}, sender, truncated);
    });
    return {detail::count_of(result, error), endpoint(sender), truncated};
  }

  datagram read_from(mutable_buffer buffer) {
    return detail::or_throw({"read_from"}, [&](auto& error) { return read_from(buffer, error); });
  }

  std::size_t write_to(const_buffer data, const endpoint& to, std::error_code& error) {
    const auto send = [&](int fd) {
      return os::send_to(fd, data.data(), data.size(), to.native());
    };
    return detail::count_of(perform({detail::writable, "write"}, send), error);
  }

  std::size_t write_to(const_buffer data, const endpoint& to) {
    return detail::or_throw({"write_to"}, [&](auto& error) { return write_to(data, to, error); });
  }

  // 0 is an empty datagram, not an end.
  std::size_t read(mutable_buffer buffer, std::error_code& error) {
    return read_from(buffer, error).size;
  }

  std::size_t read(mutable_buffer buffer) {
    return detail::or_throw({"read"}, [&](auto& error) { return read(buffer, error); });
  }

  // To the address that was dialled.
  std::size_t write(const_buffer data, std::error_code& error) {
    const auto send = [&](int fd) { return os::send(fd, data.data(), data.size()); };
    return detail::count_of(perform({detail::writable, "write"}, send), error);
  }

  std::size_t write(const_buffer data) {
    return detail::or_throw({"write"}, [&](auto& error) { return write(data, error); });
  }
};

inline udp_socket listen_udp(std::string_view address, const listen_options& options,
                             std::error_code& error) {
  os::descriptor fd = detail::bind_to(address, SOCK_DGRAM, options, error);
  return error ? udp_socket() : udp_socket(std::make_unique<detail::socket_state>(std::move(fd)));
}

inline udp_socket listen_udp(std::string_view address, std::error_code& error) {
  return listen_udp(address, {}, error);
}

inline udp_socket listen_udp(std::string_view address, const listen_options& options = {}) {
  return detail::or_throw({"listen_udp", &address},
                          [&](auto& error) { return listen_udp(address, options, error); });
}

// A socket that talks only to `address`.
inline udp_socket dial_udp(std::string_view address, const dial_options& options,
                           std::error_code& error) {
  return udp_socket(detail::connect_to(address, SOCK_DGRAM, options, error));
}

inline udp_socket dial_udp(std::string_view address, std::error_code& error) {
  return dial_udp(address, {}, error);
}

inline udp_socket dial_udp(std::string_view address, const dial_options& options = {}) {
  return detail::or_throw({"dial_udp", &address},
                          [&](auto& error) { return dial_udp(address, options, error); });
}

}  // namespace gmpsched::net
