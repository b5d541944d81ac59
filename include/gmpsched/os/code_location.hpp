// Where an address is in the program.
#pragma once

#include <cstdint>
#include <string>

namespace gmpsched::os {

struct code_location {
  std::uintptr_t address = 0;
  std::uintptr_t offset = 0;  // in the module, as addr2line takes it
  std::string module{};       // the file's name without its folder; empty if unknown
  std::string symbol{};       // mangled; empty if unknown
};

}  // namespace gmpsched::os
