// The file that binding a Unix socket leaves behind.
#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <string>
#include <utility>

#include "gmpsched/os/errno.hpp"

namespace gmpsched::os {

// Made just after the bind, and destroyed before the socket is closed.
class socket_file {
 public:
  explicit socket_file(std::string path) noexcept : path_(std::move(path)) {
    const errno_keeper keeper;
    ::lstat(path_.c_str(), &made_);
  }

  socket_file(const socket_file&) = delete;
  socket_file& operator=(const socket_file&) = delete;

  // The path may lead to a successor's socket by now, and a forked child must leave it alone.
  ~socket_file() {
    const errno_keeper keeper;
    struct stat found{};
    if (::getpid() == maker_ && ::lstat(path_.c_str(), &found) == 0 &&
        found.st_dev == made_.st_dev && found.st_ino == made_.st_ino) {
      ::unlink(path_.c_str());
    }
  }

 private:
  std::string path_;
  struct stat made_{};
  pid_t maker_ = ::getpid();
};

}  // namespace gmpsched::os
