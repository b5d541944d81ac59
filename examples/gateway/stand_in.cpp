#include "stand_in.hpp"

#include <chrono>
#include <string>
#include <utility>

#include "exchange.hpp"

namespace gateway {
namespace {

using namespace std::chrono_literals;

void stream_events(exchange& client) {
  http::response_header<> header;
  header.result(http::status::ok);
  header.set(http::field::content_type, "text/event-stream");
  client.begin_reply(std::move(header));
  for (int event = 1; event <= 10; ++event) {
    gmp::sleep_for(100ms);
    client.write_piece("data: " + std::to_string(event) + "\n\n");
  }
  client.end_reply();
}

void respond(exchange& client) {
  const http_request& request = client.request();
  if (request.target() == "/") {
    client.reply(text_reply(http::status::ok, "hello\n"));
  } else if (request.target() == "/stream") {
    stream_events(client);
  } else if (request.target() == "/slow") {
    gmp::sleep_for(2s);
    client.reply(text_reply(http::status::ok, "at last\n"));
  } else if (request.target() == "/echo") {
    client.reply(text_reply(http::status::ok, request.body()));
  } else {
    client.reply(text_reply(http::status::not_found, "try /, /stream, /slow or /echo\n"));
  }
}

}  // namespace

bool serve_stand_in(gmp::net::conn& conn, const std::atomic<bool>& stopping) {
  // Its only client is the gateway, whose own timeouts come first.
  return serve_requests(conn, stopping, {.read = 1h, .write = 1h}, respond);
}

}  // namespace gateway
