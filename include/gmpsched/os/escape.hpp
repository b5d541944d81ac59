// Users' bytes as text that can stand between double quotes. Nothing here allocates.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace gmpsched::os {

struct utf8_character {
  char32_t code = 0;
  std::size_t size = 0;  // 0 if the bytes are not UTF-8
};

// `text` is not empty.
constexpr utf8_character first_character(std::string_view text) noexcept {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) {
    return {.code = lead, .size = 1};
  }
  const std::size_t size = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc0 || lead >= 0xf8 || text.size() < size) {
    return {};
  }
  char32_t code = lead & (0x7fU >> size);
  for (const char byte : text.substr(1, size - 1)) {
    const auto bits = static_cast<unsigned char>(byte);
    if ((bits & 0xc0U) != 0x80) {
      return {};
    }
    code = (code << 6U) | (bits & 0x3fU);
  }
  const bool overlong = code < (size == 4 ? 0x10000U : size == 3 ? 0x800U : 0x80U);
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  if (overlong || surrogate || code > 0x10ffff) {
    return {};
  }
  return {.code = code, .size = size};
}

// Control codes, line separators, and the marks that reorder the rest of a line.
constexpr bool disturbs_display(char32_t code) noexcept {
  return code < 0x20 || (code >= 0x7f && code <= 0x9f) || code == 0x61c || code == 0x200e ||
         code == 0x200f || (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

enum class escape_for : bool { terminal, json };

// Passes `write` the pieces of the escaped text, each a string_view. The escapes are JSON's, except
// that a byte outside UTF-8 becomes \xff. JSON cannot hold such a byte, so it gets that spelling.
template <class Write>
constexpr void escape(std::string_view text, Write&& write,
                      escape_for reader = escape_for::terminal) {
  using namespace std::string_view_literals;
  const auto write_byte = [&](char32_t value) {
    constexpr std::string_view digits = "0123456789abcdef";
    const std::array<char, 2> pair{digits[(value >> 4U) & 0xfU], digits[value & 0xfU]};
    write(std::string_view(pair.data(), pair.size()));
  };
  while (!text.empty()) {
    const auto [code, size] = first_character(text);
    if (size == 0) {
      write(reader == escape_for::json ? R"(\\x)"sv : R"(\x)"sv);
      write_byte(static_cast<unsigned char>(text[0]));
    } else if (code == '"') {
      write(R"(\")"sv);
    } else if (code == '\\') {
      write(R"(\\)"sv);
    } else if (code == '\n') {
      write(R"(\n)"sv);
    } else if (disturbs_display(code)) {
      write(R"(\u)"sv);
      write_byte(code >> 8U);
      write_byte(code);
    } else {
      write(text.substr(0, size));
    }
    text.remove_prefix(size == 0 ? 1 : size);
  }
}

}  // namespace gmpsched::os
