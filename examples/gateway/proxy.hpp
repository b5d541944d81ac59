// Forwards requests to the upstream, a limited number at a time, and streams the replies back.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <system_error>
#include <utility>

#include "exchange.hpp"
#include "log.hpp"
#include "settings.hpp"
#include "upstream_call.hpp"
#include "upstream_pool.hpp"

namespace gateway {

class proxy {
 public:
  explicit proxy(settings config)
      : config_(std::move(config)), turns_(static_cast<std::ptrdiff_t>(config_.limit)) {}

  // The request has been read in full by now, so a client that is slow to send holds no turn.
  void forward(exchange& client) {
    if (!turns_.try_acquire_for(config_.queue_timeout)) {
      http_reply busy = text_reply(http::status::service_unavailable, "too many requests\n");
      busy.set(http::field::retry_after, "1");
      client.reply(std::move(busy));
      return;
    }
    const std::unique_ptr<gmp::semaphore, release_one> turn(&turns_);
    try {
      relay(client);
    } catch (const upstream_error& error) {
      log_line("upstream " + config_.upstream + ": " + error.what());
      if (!client.reply_begun()) {
        client.reply(error.timed_out
                         ? text_reply(http::status::gateway_timeout, "the upstream timed out\n")
                         : text_reply(http::status::bad_gateway, "the upstream failed\n"));
      }
    }
  }

 private:
  struct release_one {
    void operator()(gmp::semaphore* semaphore) const { semaphore->release(); }
  };

  // These describe one connection, not the message (RFC 9110, section 7.6.1).
  static void remove_hop_by_hop(http::fields& fields) {
    std::string named;
    for (auto [field, end] = fields.equal_range(http::field::connection); field != end; ++field) {
      named.append(field->value().data(), field->value().size()).push_back(',');
    }
    for (const auto name : http::token_list(named)) {
      fields.erase(name);
    }
    using enum http::field;
    for (const http::field name : {connection, keep_alive, proxy_authorization, proxy_connection,
                                   te, trailer, transfer_encoding, upgrade}) {
      fields.erase(name);
    }
  }

  [[nodiscard]] http_request outgoing_request(const exchange& client) const {
    http_request request = client.request();
    remove_hop_by_hop(request);
    request.erase(http::field::expect);  // the body is already here
    request.version(11);
    request.set(http::field::host, config_.upstream);
    request.set("Forwarded", "for=\"" + client.client_address() + '"');
    request.prepare_payload();
    return request;
  }

  gmp::net::conn connect() {
    if (std::optional<gmp::net::conn> idle = pool_.take()) {
      return std::move(*idle);
    }
    try {
      return gmp::with_timeout(config_.upstream_timeout,
                               [&] { return gmp::net::dial(config_.upstream); });
    } catch (const std::system_error& error) {
      throw upstream_error(error.what(), error.code() == std::errc::timed_out);
    }
  }

  void relay(exchange& client) {
    upstream_call call(connect(), config_.upstream_timeout);
    call.send(outgoing_request(client));

    http::response_header<> header = call.header();
    remove_hop_by_hop(header);
    if (const auto length = call.length()) {
      header.set(http::field::content_length, std::to_string(*length));
    }
    client.begin_reply(std::move(header));
    while (!call.done()) {
      client.write_piece(call.read_piece());
    }
    if (call.reusable()) {
      pool_.put(call.release());
    }
    client.end_reply();
  }

  settings config_;
  gmp::semaphore turns_;
  upstream_pool pool_;
};

}  // namespace gateway
