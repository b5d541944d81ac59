// The gateway's log, on standard error.
#pragma once

#include <gmpsched/gmpsched.hpp>

#include <cstdio>
#include <string>

namespace gateway {

inline void log_line(const std::string& message) {
  // One call, so that lines do not mix. It blocks if whoever reads the log falls behind.
  gmpsched::blocking([&] { std::fprintf(stderr, "gateway: %s\n", message.c_str()); });
}

}  // namespace gateway
