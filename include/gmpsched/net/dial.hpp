// Connecting to a TCP or Unix address. `with_timeout` bounds it, lookup included.
#pragma once

#include <string_view>
#include <system_error>

#include "gmpsched/net/conn.hpp"
#include "gmpsched/net/open.hpp"

namespace gmpsched::net {

inline conn dial(std::string_view address, const dial_options& options, std::error_code& error) {
  return conn(detail::connect_to(address, SOCK_STREAM, options, error));
}

inline conn dial(std::string_view address, std::error_code& error) {
  return dial(address, {}, error);
}

inline conn dial(std::string_view address, const dial_options& options = {}) {
  return detail::or_throw({"dial", &address},
                          [&](auto& error) { return dial(address, options, error); });
}

}  // namespace gmpsched::net
