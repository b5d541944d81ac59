// What only /proc can tell, read without the allocator.
#pragma once

#if defined(__linux__)

#include <fcntl.h>

#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "gmpsched/os/linux/syscall.hpp"
#include "gmpsched/os/report.hpp"

namespace gmpsched::os {

// One line of the form "id (name) state ...".
class stat_file {
 public:
  explicit stat_file(const char* path) noexcept {
    const long file = system_call(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
      system_call(SYS_read, file, line_.data(), line_.size() - 1);
      system_call(SYS_close, file);
    }
  }

  // From the start of that field, numbered as in proc(5), from 3 on. Empty if it cannot be read.
  [[nodiscard]] std::string_view from_field(int number) const noexcept {
    const std::string_view line(line_.data());
    std::size_t position = line.rfind(')');  // the name may hold anything
    for (int field = 3; field <= number && position != std::string_view::npos; ++field) {
      position = line.find(' ', position + 1);
    }
    return position != std::string_view::npos ? line.substr(position + 1) : std::string_view();
  }

 private:
  std::array<char, 512> line_{};
};

// Whether it is on a core or waiting for one, as opposed to asleep.
inline bool thread_is_runnable(pid_t id) noexcept {
  report path;
  path << "/proc/self/task/" << static_cast<std::uint64_t>(id) << "/stat";
  return stat_file(path.text().data()).from_field(3).starts_with('R');
}

inline std::size_t count_threads() noexcept {
  const stat_file file("/proc/self/stat");
  const std::string_view field = file.from_field(20);
  std::size_t count = 0;
  std::from_chars(field.data(), field.data() + field.size(), count);
  return count;
}

}  // namespace gmpsched::os

#endif
