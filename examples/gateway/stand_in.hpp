// An upstream to try the gateway on. A product would delete it.
#pragma once

#include <atomic>

#include "server.hpp"

namespace gateway {

// A `handler`. /stream sends ten events over a second, /slow answers after two seconds, /echo
// returns the request's body, and / says hello.
bool serve_stand_in(gmp::net::conn& conn, const std::atomic<bool>& stopping);

}  // namespace gateway
