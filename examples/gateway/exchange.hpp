// The server's side of HTTP/1.1: reads a request, and writes a reply whole or piece by piece.
#pragma once

#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "beast_stream.hpp"
#include "settings.hpp"

namespace gateway {

namespace http = beast::http;

using http_request = http::request<http::string_body>;
using http_reply = http::response<http::string_body>;

inline constexpr std::uint32_t max_header = 16 << 10;
inline constexpr std::uint64_t max_request_body = 1 << 20;
inline constexpr std::size_t max_buffer = 64 << 10;  // bounds chunk headers and trailers too

inline http_reply text_reply(http::status status, std::string text) {
  http_reply reply(status, 11, std::move(text));
  reply.set(http::field::content_type, "text/plain");
  return reply;
}

// Beast undoes only chunking, and would take a body in any other coding for the next message.
inline bool has_unknown_coding(const http::fields& fields) {
  const std::size_t codings = fields.count(http::field::transfer_encoding);
  return codings > 1 ||
         (codings == 1 && !beast::iequals(fields[http::field::transfer_encoding], "chunked"));
}

// One request and its reply. A write that fails throws beast::system_error.
class exchange {
 public:
  exchange(gmp::net::conn& conn, const std::atomic<bool>& stopping, client_timeouts timeouts)
      : conn_(conn), stream_(conn), stopping_(stopping), timeouts_(timeouts) {}

  // Returns false if there is no request to serve. A bad one has then had its answer.
  bool read_request(beast::flat_buffer& buffer) {
    const beast::error_code error = parse_request(buffer);
    if (error && error != http::error::end_of_stream) {
      reply(text_reply(status_for(error), error.message() + '\n'));
    }
    return !error;
  }

  [[nodiscard]] const http_request& request() const { return request_; }
  [[nodiscard]] std::string client_address() const { return conn_.remote_address(); }

  void reply(http_reply whole) {
    whole.prepare_payload();
    if (request_.method() == http::verb::head) {
      whole.body().clear();
    }
    send(whole, true);
    end_reply();
  }

  // Starts a streamed reply. Without a Content-Length it is chunked, or for an HTTP/1.0 client
  // ended by closing the connection.
  void begin_reply(http::response_header<> header) {
    http_reply start(std::move(header));
    has_body_ = request_.method() != http::verb::head &&
                start.result() != http::status::no_content &&
                start.result() != http::status::not_modified;
    const bool unknown_length = has_body_ && !start.has_content_length();
    chunked_ = unknown_length && request_.version() >= 11;
    if (chunked_) {
      start.chunked(true);
    }
    send(start, chunked_ || !unknown_length);
  }

  // Waits while the client is not reading, which passes the back-pressure on to the caller.
  void write_piece(std::string_view piece) {
    if (piece.empty() || !has_body_) {
      return;
    }
    const boost::asio::const_buffer bytes(piece.data(), piece.size());
    if (chunked_) {
      boost::asio::write(timed_stream(), http::make_chunk(bytes));
    } else {
      boost::asio::write(timed_stream(), bytes);
    }
  }

  // Without this the connection closes, so the client can tell that the reply was cut short.
  void end_reply() {
    if (chunked_) {
      boost::asio::write(timed_stream(), http::make_chunk_last());
    }
    ended_ = true;
  }

  [[nodiscard]] bool reply_begun() const { return begun_; }
  [[nodiscard]] bool reusable() const { return ended_ && keep_alive_; }

 private:
  static http::status status_for(const beast::error_code& error) {
    if (error == beast::errc::timed_out) {
      return http::status::request_timeout;
    }
    if (error == http::error::header_limit) {
      return http::status::request_header_fields_too_large;
    }
    if (error == http::error::body_limit) {
      return http::status::payload_too_large;
    }
    return http::status::bad_request;
  }

  beast::error_code parse_request(beast::flat_buffer& buffer) {
    http::request_parser<http::string_body> parser;
    parser.header_limit(max_header);
    parser.body_limit(max_request_body);
    // One deadline for the whole request, so that a byte now and then cannot extend it.
    conn_.set_read_deadline(gmp::clock::now() + timeouts_.read);
    beast::error_code error;
    http::read_header(stream_, buffer, parser, error);
    if (error) {
      return error;
    }
    if (has_unknown_coding(parser.get())) {
      return http::error::bad_transfer_encoding;
    }
    // Copied now, because Beast adds a chunked body's trailers to the header.
    http_request parsed(parser.get().base());
    if (!parser.is_done()) {
      if (parsed.version() >= 11 && beast::iequals(parsed[http::field::expect], "100-continue")) {
        http::write(timed_stream(), http_reply(http::status::continue_, 11));
      }
      http::read(stream_, buffer, parser, error);
      parsed.body() = std::move(parser.get().body());
    }
    if (!error) {
      keep_alive_ = parsed.keep_alive();
      request_ = std::move(parsed);
    }
    return error;
  }

  void send(http_reply& message, bool delimited) {
    keep_alive_ = keep_alive_ && delimited && !stopping_;
    begun_ = true;
    message.version(request_.version());
    message.keep_alive(keep_alive_);
    http::response_serializer<http::string_body> serializer(message);
    if (message.body().empty()) {
      http::write_header(timed_stream(), serializer);
    } else {
      http::write(timed_stream(), serializer);
    }
  }

  beast_stream& timed_stream() {
    conn_.set_write_deadline(gmp::clock::now() + timeouts_.write);
    return stream_;
  }

  gmp::net::conn& conn_;
  beast_stream stream_;
  const std::atomic<bool>& stopping_;
  client_timeouts timeouts_;
  http_request request_;
  bool keep_alive_ = false;
  bool has_body_ = false;
  bool chunked_ = false;
  bool begun_ = false;
  bool ended_ = false;
};

// Calls `respond(exchange&)` for each request that has begun to arrive. It returns between
// requests, so an idle connection holds no buffer. The result is whether to keep the connection.
template <class Respond>
bool serve_requests(gmp::net::conn& conn, const std::atomic<bool>& stopping,
                    client_timeouts timeouts, const Respond& respond) {
  beast::flat_buffer buffer(max_buffer);
  buffer.reserve(4096);
  try {
    do {
      exchange current(conn, stopping, timeouts);
      if (current.read_request(buffer)) {
        respond(current);
      }
      if (!current.reusable()) {
        return false;
      }
    } while (buffer.size() > 0);
  } catch (const beast::system_error&) {
    return false;  // the client has gone or stopped reading, which is too common to log
  }
  return true;
}

}  // namespace gateway
