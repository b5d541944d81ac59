// TLS over a gmpsched connection. OpenSSL does the I/O, and the goroutine parks when it cannot.
#pragma once

#include <gmpsched/net.hpp>

#include <cerrno>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "openssl.hpp"

namespace tls {

namespace gmp = gmpsched;

// The peer's certificate was refused.
struct untrusted : error {
  explicit untrusted(long code) : error(X509_verify_cert_error_string(code)), verdict(code) {}

  long verdict;  // an X509_V_ERR_ value
};

// For one goroutine at a time, like the SSL object in it. The connection's deadlines and
// cancellation apply to its waits. OpenSSL calls write(), so the program must ignore SIGPIPE.
class stream {
 public:
  static stream accept(SSL_CTX& context, gmp::net::conn conn) {
    stream server(context, std::move(conn));
    server.handshake(SSL_accept);
    return server;
  }

  // Fails unless the server proves that it is `host`, with a certificate that `context` trusts.
  static stream connect(SSL_CTX& context, gmp::net::conn conn, const std::string& host) {
    stream client(context, std::move(conn));
    SSL* const session = client.session_.get();
    SSL_set_verify(session, SSL_VERIFY_PEER, nullptr);
    check(SSL_set1_host(session, host.c_str()) == 1 &&
              SSL_set_tlsext_host_name(session, host.c_str()) == 1,
          "naming the host");
    client.handshake(SSL_connect);
    return client;
  }

  // Returns 0 once the peer has called close_write(). A connection that just ends is an error,
  // since anyone on the path could have cut it.
  std::size_t read(std::span<char> buffer) {
    std::size_t count = 0;
    complete("read", [&](SSL* s) { return SSL_read_ex(s, buffer.data(), buffer.size(), &count); });
    return count;
  }

  void write(std::string_view bytes) {
    std::size_t count = 0;
    if (!complete("write",
                  [&](SSL* s) { return SSL_write_ex(s, bytes.data(), bytes.size(), &count); })) {
      throw error("write: the peer has closed the session");
    }
  }

  void close_write() {
    // 0 means that our notice has gone out, and the peer's has yet to come.
    complete("shutdown", [](SSL* s) { return SSL_shutdown(s) >= 0 ? 1 : -1; });
  }

  gmp::net::conn& transport() { return conn_; }

 private:
  stream(SSL_CTX& context, gmp::net::conn conn)
      : conn_(std::move(conn)), session_(own(SSL_new(&context), "making a session")) {
    check(SSL_set_fd(session_.get(), conn_.native_handle()) == 1, "attaching the socket");
  }

  void handshake(int (*step)(SSL*)) {
    if (!complete("handshake", step)) {
      throw error("handshake: the peer has closed the session");
    }
  }

  // Repeats `step` until it succeeds. Returns false if the peer has closed the session.
  // The waits are here, and not in a BIO, so that no OpenSSL call ends on another thread.
  template <class Step>
  bool complete(const char* action, Step step) {
    for (;;) {
      ERR_clear_error();  // another goroutine may have left some on this thread
      errno = 0;
      const int result = step(session_.get());
      const int system_error = errno;
      switch (SSL_get_error(session_.get(), result)) {
        case SSL_ERROR_NONE:
          return true;
        case SSL_ERROR_ZERO_RETURN:
          return false;
        case SSL_ERROR_WANT_READ:
          conn_.wait_readable();
          break;
        case SSL_ERROR_WANT_WRITE:
          conn_.wait_writable();
          break;
        case SSL_ERROR_SYSCALL:
          throw std::system_error(system_error != 0 ? system_error : ECONNRESET,
                                  std::generic_category(), action);
        default:
          fail(action);
      }
    }
  }

  [[noreturn]] void fail(const std::string& action) const {
    if (const long verdict = SSL_get_verify_result(session_.get()); verdict != X509_V_OK) {
      ERR_clear_error();
      throw untrusted(verdict);
    }
    throw_openssl_error(action);
  }

  gmp::net::conn conn_;
  owned<SSL> session_;
};

}  // namespace tls
