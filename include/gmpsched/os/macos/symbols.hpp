// See os/symbols.hpp. Here dladdr knows every function that has not been stripped.
#pragma once

#if defined(__APPLE__)

#include <dlfcn.h>

#include <cstdint>
#include <new>
#include <span>
#include <string_view>

#include "gmpsched/os/code_location.hpp"
#include "gmpsched/os/errno.hpp"

namespace gmpsched::os {

inline void locate(std::span<code_location> locations) noexcept {
  const errno_keeper keeper;
  try {
    for (code_location& location : locations) {
      if (Dl_info found{}; ::dladdr(reinterpret_cast<void*>(location.address), &found) != 0) {
        const std::string_view path = found.dli_fname;
        location.offset = location.address - reinterpret_cast<std::uintptr_t>(found.dli_fbase);
        location.module = path.substr(path.rfind('/') + 1);
        location.symbol = found.dli_sname != nullptr ? found.dli_sname : "";
      }
    }
  } catch (const std::bad_alloc&) {
    // Ignored: bare addresses will do.
  }
}

}  // namespace gmpsched::os

#endif
