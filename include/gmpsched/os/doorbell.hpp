// A descriptor that another thread can make readable, to end a wait in a poller.
#pragma once

#include "gmpsched/os/macos/doorbell.hpp"

#if !defined(__APPLE__)

#include <sys/eventfd.h>

#include <cstdint>

#include "gmpsched/os/descriptor.hpp"
#include "gmpsched/os/syscall.hpp"

namespace gmpsched::os {

class doorbell {
 public:
  [[nodiscard]] int get() const noexcept { return counter_.get(); }

  void ring() const noexcept {
    const std::uint64_t one = 1;
    write_quietly(get(), &one, sizeof one);
  }

  void silence() const noexcept {
    std::uint64_t rings = 0;
    read_quietly(get(), &rings, sizeof rings);
  }

 private:
  descriptor counter_{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "gmpsched: eventfd"};
};

}  // namespace gmpsched::os

#endif
