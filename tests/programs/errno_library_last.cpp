// Built with -O2 -flto: errno is right after a goroutine has moved, whichever header comes first.
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <stdexcept>
#include <string>

#include <gmpsched/gmpsched.hpp>

#include "programs/moving_errno.hpp"

namespace gmp = gmpsched;

int main() {
  std::atomic<int> wrong = 0;
  gmp::run({.procs = 4}, [&] {
    gmp::scope scope;
    for (int i = 0; i < 16; ++i) {
      scope.go([&, i] { wrong += test::wrong_errno_reads(1000 + i); });
      scope.go([&, i] { wrong += test::wrong_reads_with_library_first(2000 + i); });
    }
  });
  std::printf("%d wrong reads\n", wrong.load());
  return wrong == 0 ? 0 : 1;
}
