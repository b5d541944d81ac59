// TLS with OpenSSL over a conn: a server, and clients that verify its certificate.
#include <gmpsched/gmpsched.hpp>
#include <gmpsched/net.hpp>

#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <string>
#include <utility>

#include "identity.hpp"
#include "stream.hpp"

namespace gmp = gmpsched;
using namespace std::chrono_literals;

namespace {

constexpr std::size_t max_message = 16 << 20;

tls::owned<SSL_CTX> make_context(const SSL_METHOD* method) {
  auto context = tls::own(SSL_CTX_new(method), "making a context");
  tls::check(SSL_CTX_set_min_proto_version(context.get(), TLS1_3_VERSION) == 1, "choosing TLS 1.3");
  return context;
}

tls::owned<SSL_CTX> server_context(const tls::identity& self) {
  auto context = make_context(TLS_server_method());
  tls::check(SSL_CTX_use_certificate(context.get(), self.certificate.get()) == 1 &&
                 SSL_CTX_use_PrivateKey(context.get(), self.key.get()) == 1,
             "loading the identity");
  return context;
}

// To trust the system's authorities instead, call SSL_CTX_set_default_verify_paths.
tls::owned<SSL_CTX> client_context(X509& trusted) {
  auto context = make_context(TLS_client_method());
  tls::check(X509_STORE_add_cert(SSL_CTX_get_cert_store(context.get()), &trusted) == 1,
             "trusting the certificate");
  return context;
}

std::string read_all(tls::stream& peer) {
  std::string all;
  std::array<char, 4096> buffer;
  while (const std::size_t count = peer.read(buffer)) {
    if (all.append(buffer.data(), count).size() > max_message) {
      throw tls::error("the message is too long");
    }
  }
  return all;
}

// Sends each client its message back.
void serve(gmp::net::listener& listener, SSL_CTX& context) {
  // A client that fails costs only its own connection.
  gmp::scope clients({.on_error = [](const std::exception_ptr&) {}});
  for (;;) {
    clients.go([&context, conn = listener.accept()]() mutable {
      conn.set_deadline(gmp::clock::now() + 5min);
      auto client = tls::stream::accept(context, std::move(conn));
      client.write(read_all(client));
      client.close_write();
    });
  }
}

bool echoes(tls::stream& server, const std::string& message) {
  server.write(message);
  server.close_write();
  return read_all(server) == message;
}

bool many_clients_at_once(SSL_CTX& context, const std::string& address) {
  constexpr int clients = 50;
  std::atomic<int> correct = 0;
  gmp::with_scope([&](gmp::scope& scope) {
    for (int i = 0; i < clients; ++i) {
      scope.go([&, i] {
        auto server = tls::stream::connect(context, gmp::net::dial(address), "localhost");
        // One message is larger than the sockets' buffers, so that writes have to wait too.
        const std::string padding(i == 0 ? max_message / 2 : 1000, '.');
        correct += echoes(server, "client " + std::to_string(i) + padding) ? 1 : 0;
      });
    }
  });
  std::cout << correct << " of " << clients << " clients verified the server and got their echo.\n";
  return correct == clients;
}

bool refuses(SSL_CTX& context, const std::string& address, const std::string& host, long verdict) {
  try {
    tls::stream::connect(context, gmp::net::dial(address), host);
  } catch (const tls::untrusted& error) {
    std::cout << "A client refused the server: " << error.what() << ".\n";
    return error.verdict == verdict;
  }
  return false;
}

bool deadline_ends_a_read(SSL_CTX& context, const std::string& address) {
  auto server = tls::stream::connect(context, gmp::net::dial(address), "localhost");
  server.transport().set_read_deadline(gmp::clock::now() + 20ms);
  try {
    read_all(server);
  } catch (const gmp::timed_out&) {
    std::cout << "A read timed out, and the session went on.\n";
    server.transport().clear_deadline();
    return echoes(server, "still here");
  }
  return false;
}

bool demonstrate() {
  const tls::identity identity = tls::make_identity("localhost");
  const tls::identity stranger = tls::make_identity("stranger");
  const auto serving = server_context(identity);
  const auto trusting = client_context(*identity.certificate);
  const auto distrusting = client_context(*stranger.certificate);

  auto listener = gmp::net::listen("127.0.0.1:0");
  const std::string address = listener.address();
  const auto server = gmp::async([&] { serve(listener, *serving); });  // cancelled on return

  return refuses(*trusting, address, "another-name", X509_V_ERR_HOSTNAME_MISMATCH) &&
         refuses(*distrusting, address, "localhost", X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT) &&
         many_clients_at_once(*trusting, address) && deadline_ends_a_read(*trusting, address);
}

}  // namespace

int main() {
  std::signal(SIGPIPE, SIG_IGN);
  return gmp::run(demonstrate) ? EXIT_SUCCESS : EXIT_FAILURE;
}
