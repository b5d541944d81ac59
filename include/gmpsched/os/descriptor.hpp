// Owning a file descriptor.
#pragma once

#include <unistd.h>

#include <system_error>
#include <utility>

#include "gmpsched/os/errno.hpp"

namespace gmpsched::os {

class descriptor {
 public:
  descriptor() = default;
  explicit descriptor(int number) noexcept : number_(number) {}

  // Takes the result of the call `what`, and throws its error if it failed.
  descriptor(int number, const char* what) : number_(number) {
    if (number < 0) {
      throw std::system_error(errno, std::generic_category(), what);
    }
  }

  descriptor(descriptor&& other) noexcept : number_(other.release()) {}

  descriptor& operator=(descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }

  ~descriptor() {
    if (number_ >= 0) {
      const errno_keeper keeper;
      ::close(number_);
    }
  }

  [[nodiscard]] int get() const noexcept { return number_; }
  int release() noexcept { return std::exchange(number_, -1); }

 private:
  int number_ = -1;
};

}  // namespace gmpsched::os
