#include "server.hpp"

#include <exception>
#include <memory>
#include <system_error>
#include <utility>

#include "log.hpp"

namespace gateway {
namespace {

using namespace std::chrono_literals;

// A parked goroutine keeps every page of stack that it has ever touched, and a handler goes deep.
// So a connection's goroutine only waits, and handlers run on short-lived goroutines. Stacks are
// reused by size: with a size of its own, a connection never inherits a handler's pages.
constexpr std::size_t connection_stack = std::size_t{64} << 10;

// A failure costs the connection that it happened on, and no other.
void log_failure(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    log_line(std::string("dropped a connection: ") + error.what());
  }
}

// Closing with unread input sends a reset, which can destroy a reply that is still on its way.
void linger(gmp::net::conn& conn) {
  std::error_code error;
  conn.close_write(error);
  conn.set_read_deadline(gmp::clock::now() + 500ms);
  std::string ignored(4096, '\0');
  while (!error && conn.read(ignored, error) > 0) {
  }
}

struct mark_done {
  void operator()(gmp::wait_group* group) const { group->done(); }
};

}  // namespace

server::server(const options& config, handler handle)
    : idle_timeout_(config.idle_timeout),
      handle_(std::move(handle)),
      listener_(gmp::net::listen(config.address)),
      handlers_({.on_error = log_failure}),
      connections_({.limit = config.max_connections, .on_error = log_failure}) {
  acceptor_.go([this] { accept_connections(); });
}

server::~server() noexcept(false) {
  if (!stopping_) {
    stop(0ms);
  }
}

bool server::stop(std::chrono::milliseconds grace) {
  stopping_ = true;
  acceptor_.cancel();
  acceptor_.wait();
  listener_.close();

  connections_.cancel();  // ends the idle ones; the others are waiting for their handlers
  const bool in_time = connections_.wait_for(grace) || handlers_.wait_for(0ms);
  handlers_.cancel();
  connections_.wait();
  handlers_.wait();
  return in_time;
}

void server::accept_connections() {
  for (;;) {
    try {
      connections_.go({.stack_size = connection_stack},
                      [this, conn = listener_.accept()]() mutable { attend(conn); });
    } catch (const std::exception& error) {
      // Out of descriptors or memory, which passes as connections end.
      log_line(std::string("cannot accept: ") + error.what());
      gmp::sleep_for(100ms);
    }
  }
}

void server::attend(gmp::net::conn& conn) {
  while (wait_for_request(conn) && run_handler(conn)) {
  }
}

// Holds no buffer while it waits.
bool server::wait_for_request(gmp::net::conn& conn) const {
  std::error_code error;
  conn.set_read_deadline(gmp::clock::now() + idle_timeout_);
  conn.wait_readable(error);
  return !error;
}

bool server::run_handler(gmp::net::conn& conn) {
  bool keep = false;
  gmp::wait_group running;
  running.add(1);
  // The closure owns the count, so it is given back however the goroutine ends.
  handlers_.go([&, done = std::unique_ptr<gmp::wait_group, mark_done>(&running)] {
    keep = handle_(conn, stopping_);
    if (!keep) {
      linger(conn);
    }
  });
  running.wait();  // cancellation does not interrupt this
  return keep;
}

}  // namespace gateway
