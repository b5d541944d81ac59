#include "routes.hpp"

#include <memory>
#include <sstream>
#include <string>

#include "exchange.hpp"
#include "proxy.hpp"

namespace gateway {
namespace {

http_reply metrics_reply(const gmp::statistics& stats) {
  std::ostringstream page;
  gmp::write_prometheus(page, stats);
  http_reply reply = text_reply(http::status::ok, page.str());
  reply.set(http::field::content_type, "text/plain; version=0.0.4");
  return reply;
}

void route(exchange& client, gmp::scheduler<>& scheduler, proxy& upstream) {
  const beast::string_view target = client.request().target();
  const beast::string_view path = target.substr(0, target.find('?'));
  if (path == "/healthz") {
    // Outside the limit, so that a busy gateway is not taken for a dead one.
    const std::string goroutines = std::to_string(scheduler.stats().goroutines);
    client.reply(text_reply(http::status::ok, "ok: " + goroutines + " goroutines\n"));
  } else if (path == "/metrics") {
    client.reply(metrics_reply(scheduler.stats()));
  } else if (path.starts_with('/') && client.request().method() != http::verb::connect &&
             client.request().method() != http::verb::trace) {
    upstream.forward(client);
  } else {
    client.reply(text_reply(http::status::not_implemented, "this is not a forward proxy\n"));
  }
}

}  // namespace

handler make_routes(gmp::scheduler<>& scheduler, const settings& config) {
  return [&scheduler, upstream = std::make_shared<proxy>(config), timeouts = config.client](
             gmp::net::conn& conn, const std::atomic<bool>& stopping) {
    return serve_requests(conn, stopping, timeouts,
                          [&](exchange& client) { route(client, scheduler, *upstream); });
  };
}

}  // namespace gateway
