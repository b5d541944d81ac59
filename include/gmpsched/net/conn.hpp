// A stream connection: TCP or Unix.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <initializer_list>
#include <ranges>
#include <span>
#include <system_error>
#include <utility>

#include "gmpsched/net/buffer.hpp"
#include "gmpsched/net/socket.hpp"

namespace gmpsched::net {

// A reader, a writer and `close` may use it at once.
class conn : public detail::socket {
 public:
  conn() = default;
  explicit conn(detail::socket_pointer state) noexcept : socket(std::move(state)) {}

  using socket::remote_address;

  // Waits for at least one byte. Returns 0 at the end of the stream, and for an empty buffer.
  std::size_t read(mutable_buffer buffer, std::error_code& error) {
    const std::size_t size = std::min(buffer.size(), largest_transfer);
    // A Unix socket also stops short where descriptors or credentials were sent.
    const detail::operation op{detail::readable, "read", has_ip_peer() ? size : 0};
    const auto receive = [data = buffer.data(), size](int fd) {
      return size > 0 ? os::receive(fd, data, size) : 0;
    };
    return detail::count_of(perform(op, receive), error);
  }

  std::size_t read(mutable_buffer buffer) {
    return detail::or_throw({"read"}, [&](auto& error) { return read(buffer, error); });
  }

  // Fills the buffer, unless the stream ends first. Returns how much it read.
  std::size_t read_full(mutable_buffer buffer, std::error_code& error) {
    std::size_t filled = 0;
    std::size_t count = 0;
    do {
      count = read({static_cast<char*>(buffer.data()) + filled, buffer.size() - filled}, error);
      filled += count;
    } while (count > 0 && filled < buffer.size());
    return filled;
  }

  std::size_t read_full(mutable_buffer buffer) {
    return detail::or_throw({"read"}, [&](auto& error) { return read_full(buffer, error); });
  }

  // Writes all of it, unless there is an error. Returns how much went out.
  std::size_t write(const_buffer data, std::error_code& error) {
    std::size_t sent = 0;
    const auto send = [&](int fd) {
      return os::send(fd, data.data() + sent, std::min(data.size() - sent, largest_transfer));
    };
    do {
      sent += detail::count_of(perform(writing, send), error);
    } while (!error && sent < data.size());
    return sent;
  }

  std::size_t write(const_buffer data) {
    return detail::or_throw({"write"}, [&](auto& error) { return write(data, error); });
  }

  // The same for several pieces, with few system calls and no copy.
  template <buffer_sequence Pieces>
  std::size_t write(const Pieces& pieces, std::error_code& error) {
    auto next = std::ranges::begin(pieces);
    const auto end = std::ranges::end(pieces);
    std::size_t offset = 0;  // into `*next`
    std::size_t sent = 0;
    do {
      std::array<iovec, pieces_at_once> room;
      const std::span<iovec> batch = gather(next, end, offset, room);
      const std::size_t count = detail::count_of(
          perform(writing, [batch](int fd) { return os::send(fd, batch); }), error);
      sent += count;
      for (offset += count; next != end && offset >= const_buffer(*next).size(); ++next) {
        offset -= const_buffer(*next).size();
      }
    } while (!error && next != end);
    return sent;
  }

  template <buffer_sequence Pieces>
  std::size_t write(const Pieces& pieces) {
    return detail::or_throw({"write"}, [&](auto& error) { return write(pieces, error); });
  }

  std::size_t write(std::initializer_list<const_buffer> pieces, std::error_code& error) {
    return write(std::span(pieces), error);
  }

  std::size_t write(std::initializer_list<const_buffer> pieces) { return write(std::span(pieces)); }

  // The peer reads the end of the stream, and can still write.
  void close_write(std::error_code& error) noexcept {
    control([](int fd) { return os::shutdown(fd, SHUT_WR); }, error);
  }

  void close_write() {
    detail::or_throw({"close_write"}, [&](auto& error) { close_write(error); });
  }

 private:
  // A goroutine cannot be preempted during a socket's system call, so each is kept short.
  static constexpr std::size_t largest_transfer = std::size_t{1} << 20;
  static constexpr std::size_t pieces_at_once = 32;
  static constexpr detail::operation writing{detail::writable, "write"};

  template <class Iterator, class End>
  static std::span<iovec> gather(Iterator next, End end, std::size_t offset,
                                 std::span<iovec> room) {
    std::size_t count = 0;
    for (std::size_t left = largest_transfer; next != end && count < room.size() && left > 0;
         ++next, offset = 0) {
      const const_buffer piece = *next;
      const std::size_t size = std::min(piece.size() - offset, left);
      room[count++] = {.iov_base = const_cast<char*>(piece.data() + offset), .iov_len = size};
      left -= size;
    }
    return room.first(count);
  }
};

}  // namespace gmpsched::net
