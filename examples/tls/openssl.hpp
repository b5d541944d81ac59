// Ownership and errors for OpenSSL's C interface.
#pragma once

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <array>
#include <memory>
#include <stdexcept>
#include <string>

namespace tls {

struct openssl_free {
  void operator()(EVP_PKEY* key) const { EVP_PKEY_free(key); }
  void operator()(X509* certificate) const { X509_free(certificate); }
  void operator()(X509_EXTENSION* extension) const { X509_EXTENSION_free(extension); }
  void operator()(SSL_CTX* context) const { SSL_CTX_free(context); }
  void operator()(SSL* session) const { SSL_free(session); }
};

template <class T>
using owned = std::unique_ptr<T, openssl_free>;

struct error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// OpenSSL keeps its errors with the thread, and a goroutine may change thread when it waits. So
// call this before the next wait.
[[noreturn]] inline void throw_openssl_error(const std::string& action) {
  std::array<char, 256> reason{};
  ERR_error_string_n(ERR_get_error(), reason.data(), reason.size());
  ERR_clear_error();
  throw error(action + ": " + reason.data());
}

inline void check(bool succeeded, const char* action) {
  if (!succeeded) {
    throw_openssl_error(action);
  }
}

template <class T>
owned<T> own(T* object, const char* action) {
  check(object != nullptr, action);
  return owned<T>(object);
}

}  // namespace tls
