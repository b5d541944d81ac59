// A stand-in for a remote service. Sent an id, it answers with that document after a delay.
#pragma once

#include <gmpsched/gmpsched.hpp>
#include <gmpsched/net.hpp>

#include <chrono>
#include <span>
#include <string>
#include <utility>

#include "document.hpp"

namespace pipeline {

namespace gmp = gmpsched;

inline constexpr std::chrono::milliseconds origin_delay{5};

// It has a scheduler of its own, so that it treats both contestants alike.
class origin {
 public:
  origin() {
    address_ = scheduler_.run([] {
      auto listener = gmp::net::listen("127.0.0.1:0");
      std::string bound = listener.address();
      gmp::go([accepting = std::move(listener)]() mutable {
        gmp::scope clients({.on_error = [](const std::exception_ptr&) {}});
        for (;;) {
          clients.go([conn = accepting.accept()]() mutable { serve(conn); });
        }
      });
      return bound;
    });
  }

  [[nodiscard]] const std::string& address() const { return address_; }

 private:
  static void serve(gmp::net::conn& conn) {
    std::uint32_t id = 0;
    while (conn.read_full(std::as_writable_bytes(std::span(&id, 1))) == sizeof id) {
      gmp::sleep_for(origin_delay);
      const document found = original(id);
      conn.write(std::as_bytes(std::span(found.values)));
    }
  }

  gmp::scheduler<> scheduler_{{.procs = 1}};
  std::string address_;
};

}  // namespace pipeline
