// The client's side of HTTP/1.1: sends one request, and reads the reply piece by piece.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "exchange.hpp"

namespace gateway {

// A type of its own, to tell the upstream's failures from the client's.
struct upstream_error : std::runtime_error {
  upstream_error(const std::string& message, bool was_timeout)
      : std::runtime_error(message), timed_out(was_timeout) {}

  bool timed_out;
};

class upstream_call {
 public:
  upstream_call(gmp::net::conn conn, std::chrono::milliseconds timeout)
      : conn_(std::move(conn)), timeout_(timeout) {
    buffer_.reserve(piece_size);
  }

  // Returns once the reply's header has arrived.
  void send(const http_request& request) {
    conn_.set_deadline(gmp::clock::now() + timeout_);
    beast_stream stream(conn_);
    beast::error_code error;
    http::write(stream, request, error);
    check(error);
    do {  // 1xx replies come before the real one
      parser_.emplace();
      parser_->header_limit(max_header);
      parser_->body_limit(std::numeric_limits<std::uint64_t>::max());
      parser_->skip(request.method() == http::verb::head);
      http::read_header(stream, buffer_, *parser_, error);
      check(error);
    } while (header().result_int() < 200);
    if (has_unknown_coding(header())) {
      check(http::error::bad_transfer_encoding);
    }
  }

  [[nodiscard]] const http::response_header<>& header() const { return parser_->get(); }
  [[nodiscard]] boost::optional<std::uint64_t> length() const { return parser_->content_length(); }
  [[nodiscard]] bool done() const { return parser_->is_done(); }

  // Whatever has arrived of the body, valid until the next call. Empty if that was only framing.
  std::string_view read_piece() {
    conn_.set_read_deadline(gmp::clock::now() + timeout_);
    http::buffer_body::value_type& body = parser_->get().body();
    body.data = piece_.data();
    body.size = piece_.size();
    beast_stream stream(conn_);
    beast::error_code error;
    http::read_some(stream, buffer_, *parser_, error);
    if (error != http::error::need_buffer) {
      check(error);
    }
    return {piece_.data(), piece_.size() - body.size};
  }

  [[nodiscard]] bool reusable() const {
    return done() && parser_->keep_alive() && buffer_.size() == 0;
  }

  gmp::net::conn release() { return std::move(conn_); }

 private:
  static constexpr std::size_t piece_size = 16 << 10;

  static void check(const beast::error_code& error) {
    if (error) {
      throw upstream_error(error.message(), error == beast::errc::timed_out);
    }
  }

  gmp::net::conn conn_;
  std::chrono::milliseconds timeout_;
  beast::flat_buffer buffer_{max_buffer};
  std::optional<http::response_parser<http::buffer_body>> parser_;
  std::array<char, piece_size> piece_;
};

}  // namespace gateway
