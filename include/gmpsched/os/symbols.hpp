// Names for code addresses. Each kind of executable defines `locate(locations)`, which fills in
// what can be found out about each address. They are sorted by address.
#pragma once

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <string>

#include "gmpsched/os/code_location.hpp"
#include "gmpsched/os/elf_symbols.hpp"
#include "gmpsched/os/macos/symbols.hpp"

namespace gmpsched::os {

inline std::string demangle(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) {  // a C function named `f` would come out as "float"
    return symbol;
  }
  const std::unique_ptr<char, void (*)(void*)> plain(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), &std::free);
  return plain != nullptr ? plain.get() : symbol;
}

}  // namespace gmpsched::os
