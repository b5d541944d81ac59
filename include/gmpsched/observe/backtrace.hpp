// Return addresses as lines of a report.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "gmpsched/observe/text.hpp"
#include "gmpsched/os/symbols.hpp"

namespace gmpsched::observe {

// Whether a mangled name belongs to the machinery that starts and parks a goroutine. Public
// functions do not, nor does `closure`: the user's code may have been inlined into them.
inline bool is_machinery(std::string_view symbol) noexcept {
  if (symbol.starts_with("gmpsched_")) {
    return true;
  }
  constexpr std::string_view library = "8gmpsched";
  const std::size_t start = symbol.find_first_not_of("_ZNKRO");
  if (start == std::string_view::npos || !symbol.substr(start).starts_with(library)) {
    return false;
  }
  const std::string_view inner = symbol.substr(start + library.size());
  return (inner.starts_with("4core") && !inner.starts_with("4core7closure")) ||
         inner.starts_with("5sched") || inner.starts_with("2os");
}

// Looks many addresses up at once, since that reads each module's whole symbol table.
class backtrace_writer {
 public:
  explicit backtrace_writer(std::vector<std::uintptr_t> frames) {
    std::sort(frames.begin(), frames.end());
    frames.erase(std::unique(frames.begin(), frames.end()), frames.end());
    for (const std::uintptr_t frame : frames) {
      calls_.push_back({.address = call_before(frame)});
    }
    os::locate(calls_);
  }

  // The constructor was given each of these frames.
  void write(text& out, std::span<const std::uintptr_t> frames) const {
    for (const std::uintptr_t frame : trimmed(frames)) {
      const os::code_location& call = call_of(frame);
      out << "    " << escaped{call.symbol.empty() ? "??" : os::demangle(call.symbol)} << " (";
      if (call.module.empty()) {
        out << hexadecimal{call.address} << ")\n";
      } else {
        out << escaped{call.module} << "+" << hexadecimal{call.offset} << ")\n";
      }
    }
  }

 private:
  // A return address may already belong to the next line, or the next function.
  static std::uintptr_t call_before(std::uintptr_t frame) noexcept {
    return frame == 0 ? 0 : frame - 1;
  }

  [[nodiscard]] const os::code_location& call_of(std::uintptr_t frame) const noexcept {
    return *std::partition_point(calls_.begin(), calls_.end(), [&](const os::code_location& call) {
      return call.address < call_before(frame);
    });
  }

  [[nodiscard]] std::span<const std::uintptr_t> trimmed(
      std::span<const std::uintptr_t> frames) const noexcept {
    const auto is_shown = [&](std::uintptr_t frame) {
      return !is_machinery(call_of(frame).symbol);
    };
    const auto first = std::find_if(frames.begin(), frames.end(), is_shown);
    if (first == frames.end()) {  // tail calls left no frame of the user's
      return frames;
    }
    return {first, std::find_if(frames.rbegin(), frames.rend(), is_shown).base()};
  }

  std::vector<os::code_location> calls_;  // by address
};

}  // namespace gmpsched::observe
