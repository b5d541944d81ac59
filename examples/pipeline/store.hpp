// A temporary file with a place for each document.
#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <memory>
#include <system_error>
#include <thread>

#include "document.hpp"

namespace pipeline {

// Ordinary blocking code that knows nothing of goroutines. Any number of threads may use it.
class store {
 public:
  // Each write takes `delay` longer, to play a slow disk.
  explicit store(std::chrono::milliseconds delay) : delay_(delay) {
    if (!file_) {
      throw std::system_error(errno, std::generic_category(), "creating a temporary file");
    }
  }

  void write(const document& item) const {
    std::this_thread::sleep_for(delay_);
    check(::pwrite(descriptor(), item.values.data(), document_bytes, offset(item.id)), "writing");
    if (::fsync(descriptor()) != 0) {
      throw std::system_error(errno, std::generic_category(), "syncing");
    }
  }

  [[nodiscard]] document read(std::uint32_t id) const {
    document item{.id = id};
    check(::pread(descriptor(), item.values.data(), document_bytes, offset(id)), "reading");
    return item;
  }

 private:
  struct close_file {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  static off_t offset(std::uint32_t id) { return static_cast<off_t>(id * document_bytes); }

  static void check(ssize_t count, const char* action) {
    if (count != static_cast<ssize_t>(document_bytes)) {
      throw std::system_error(count < 0 ? errno : EIO, std::generic_category(), action);
    }
  }

  [[nodiscard]] int descriptor() const { return ::fileno(file_.get()); }

  std::chrono::milliseconds delay_;
  std::unique_ptr<std::FILE, close_file> file_{std::tmpfile()};
};

}  // namespace pipeline
