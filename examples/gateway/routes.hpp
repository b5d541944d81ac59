// Decides what answers each request.
#pragma once

#include "server.hpp"
#include "settings.hpp"

namespace gateway {

// The scheduler is for routes that report on it, and must outlive the handler.
handler make_routes(gmp::scheduler<>& scheduler, const settings& config);

}  // namespace gateway
