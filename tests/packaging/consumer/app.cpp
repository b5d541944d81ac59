// A user's program. It prints the library's version, passed through a goroutine.
#include <gmpsched/gmpsched.hpp>

#include <cstdio>

namespace gmp = gmpsched;

#if GMPSCHED_VERSION < 100
#error "The preprocessor cannot read the version."
#endif

int main() {
  const int version = gmp::run([] {
    const gmp::chan<int> channel;
    gmp::go([channel] { channel.send(GMPSCHED_VERSION); });
    return channel.recv().value_or(0);
  });
  std::printf("%d.%d.%d\n", version / 10000, version / 100 % 100, version % 100);
}
