// See os/doorbell.hpp. There is no eventfd, so it is a pipe.
#pragma once

#if defined(__APPLE__)

#include <unistd.h>

#include <array>

#include "gmpsched/os/descriptor.hpp"
#include "gmpsched/os/macos/descriptor_calls.hpp"
#include "gmpsched/os/syscall.hpp"

namespace gmpsched::os {

class doorbell {
 public:
  doorbell() {
    std::array<int, 2> ends{};
    reader_ = descriptor(::pipe(ends.data()) == 0 ? ends[0] : -1, "gmpsched: pipe");
    writer_ = descriptor(ends[1]);
    for (const int end : ends) {
      set_descriptor_flags(end);
    }
  }

  [[nodiscard]] int get() const noexcept { return reader_.get(); }

  // If the pipe is full, it is ringing already.
  void ring() const noexcept { write_quietly(writer_.get(), "", 1); }

  void silence() const noexcept {
    std::array<char, 256> rings{};
    while (result_of_call([&] { return ::read(get(), rings.data(), rings.size()); }) ==
           static_cast<long>(rings.size())) {
    }
  }

 private:
  descriptor reader_;
  descriptor writer_;
};

}  // namespace gmpsched::os

#endif
