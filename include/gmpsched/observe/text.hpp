// Building the text of reports, the same in every locale.
#pragma once

#include <array>
#include <charconv>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ostream>
#include <string>
#include <string_view>
#include <utility>

#include "gmpsched/os/clock.hpp"
#include "gmpsched/os/escape.hpp"

namespace gmpsched::observe {

// Users' bytes. The quotes around them are left to the caller.
struct escaped {
  std::string_view bytes;
  os::escape_for reader = os::escape_for::terminal;
};

struct hexadecimal {
  std::uint64_t value;
};

// A time as an exact decimal number of `unit`, which is a power of ten.
struct decimal {
  os::nanos time;
  os::nanos unit;
};

class text {
 public:
  text& operator<<(std::string_view piece) {
    text_ += piece;
    return *this;
  }

  template <std::integral Number>
  text& operator<<(Number number) {
    return append(number, 10);
  }

  text& operator<<(hexadecimal number) { return (*this << "0x").append(number.value, 16); }

  text& operator<<(decimal number) {
    const os::nanos time = number.time > 0 ? number.time : 0;
    os::nanos rest = time % number.unit;
    *this << time / number.unit << (rest != 0 ? "." : "");
    for (os::nanos place = number.unit / 10; rest != 0; place /= 10) {
      *this << rest / place;
      rest %= place;
    }
    return *this;
  }

  text& operator<<(escaped users) {
    os::escape(users.bytes, [this](std::string_view piece) { text_ += piece; }, users.reader);
    return *this;
  }

  [[nodiscard]] std::size_t size() const noexcept { return text_.size(); }
  [[nodiscard]] std::string take() noexcept { return std::exchange(text_, {}); }

  // Unformatted, so the stream's width and fill do not apply.
  void flush_to(std::ostream& out) {
    out.write(text_.data(), static_cast<std::streamsize>(text_.size()));
    text_.clear();
  }

 private:
  template <class Number>
  text& append(Number number, int base) {
    std::array<char, 20> digits{};
    char* const first = digits.data();
    text_.append(first, std::to_chars(first, first + digits.size(), number, base).ptr);
    return *this;
  }

  std::string text_;
};

}  // namespace gmpsched::observe
