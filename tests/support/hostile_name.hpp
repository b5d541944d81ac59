// A name that would break out of any report that took it as it is.
#pragma once

#include <string_view>

namespace test {

inline constexpr std::string_view hostile_name = "\"}]\\\n\x1b[2J\xff é";

// How it must look on a terminal, and what a JSON parser must make of it.
inline constexpr std::string_view hostile_name_quoted = R"("\"}]\\\n\u001b[2J\xff é")";
inline constexpr std::string_view hostile_name_parsed = "\"}]\\\n\x1b[2J\\xff é";

}  // namespace test
