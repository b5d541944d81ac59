// A key and a self-signed certificate, made at run time. A product would load its own from files.
#pragma once

#include <openssl/x509v3.h>

#include <string>

#include "openssl.hpp"

namespace tls {

struct identity {
  owned<EVP_PKEY> key;
  owned<X509> certificate;
};

inline identity make_identity(const std::string& host) {
  identity made{.key = own(EVP_EC_gen("P-256"), "making a key"),
                .certificate = own(X509_new(), "making a certificate")};
  X509* const certificate = made.certificate.get();
  X509_NAME* const name = X509_get_subject_name(certificate);
  const auto* const text = reinterpret_cast<const unsigned char*>(host.c_str());
  const auto hosts =
      own(X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, ("DNS:" + host).c_str()),
          "naming the host");
  constexpr long hour = 3600;
  check(X509_set_version(certificate, X509_VERSION_3) == 1 &&
            ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1) == 1 &&
            X509_gmtime_adj(X509_getm_notBefore(certificate), -hour) != nullptr &&
            X509_gmtime_adj(X509_getm_notAfter(certificate), 24 * hour) != nullptr &&
            X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, text, -1, -1, 0) == 1 &&
            X509_set_issuer_name(certificate, name) == 1 &&
            X509_add_ext(certificate, hosts.get(), -1) == 1 &&
            X509_set_pubkey(certificate, made.key.get()) == 1 &&
            X509_sign(certificate, made.key.get(), EVP_sha256()) > 0,
        "filling in the certificate");
  return made;
}

}  // namespace tls
