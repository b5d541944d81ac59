// A table of named cells, written as CSV in the same way in every locale.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "gmpsched/observe/text.hpp"

namespace gmpsched::lab::detail {

// A spreadsheet evaluates these even between quotes. Tabs and line ends are escaped anyway.
inline bool looks_like_formula(std::string_view text) noexcept {
  const std::size_t first = text.find_first_not_of(' ');
  return first != std::string_view::npos &&
         std::string_view("=+-@").find(text[first]) != std::string_view::npos;
}

// Control codes get the library's usual escapes, so a row is one line and safe on a terminal.
inline std::string cell(std::string_view text) {
  std::string quoted = looks_like_formula(text) ? "\"'" : "\"";
  os::escape(text, [&](std::string_view piece) { quoted += piece == R"(\")" ? R"("")" : piece; });
  return quoted += '"';
}

inline std::string cell(std::uint64_t number) { return (observe::text() << number).take(); }

inline std::string cell(std::chrono::nanoseconds time) {
  return (observe::text() << observe::decimal{.time = time.count(), .unit = os::second}).take();
}

inline std::string cell(double number) {
  if (!std::isfinite(number)) {
    return {};
  }
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr};
}

// Columns come in the order in which they were first named, and a row may leave some out.
class csv_table {
 public:
  void begin_row() { rows_.emplace_back(); }

  template <class Value>
  void set(std::string_view column, const Value& value) {
    const auto index = static_cast<std::size_t>(std::ranges::find(names_, column) - names_.begin());
    if (index == names_.size()) {
      names_.emplace_back(column);
    }
    std::vector<std::string>& row = rows_.back();
    row.resize(names_.size());
    row[index] = cell(value);
  }

  [[nodiscard]] const std::vector<std::string>& columns() const noexcept { return names_; }

  void write(std::ostream& out) const {
    std::vector<std::string> header;
    header.reserve(names_.size());
    for (const std::string& name : names_) {
      header.push_back(is_plain(name) ? name : cell(name));
    }
    write_line(out, header);
    for (const std::vector<std::string>& row : rows_) {
      write_line(out, row);
    }
  }

 private:
  static bool is_plain(std::string_view name) noexcept {
    return !name.empty() && name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") ==
                                std::string_view::npos;
  }

  void write_line(std::ostream& out, const std::vector<std::string>& cells) const {
    observe::text line;
    for (std::size_t index = 0; index < names_.size(); ++index) {
      line << (index > 0 ? "," : "") << (index < cells.size() ? cells[index] : std::string());
    }
    (line << "\n").flush_to(out);
  }

  std::vector<std::string> names_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace gmpsched::lab::detail
