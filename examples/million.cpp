// A million goroutines (or as many as you say) parked at once, in 5 GB.
#include <gmpsched/gmpsched.hpp>

#include <atomic>
#include <cstdlib>
#include <iostream>

namespace gmp = gmpsched;

int main(int argc, char** argv) {
  const long count = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 1'000'000;
  if (count <= 0) {
    std::cerr << "usage: million [COUNT], where COUNT is positive\n";
    return EXIT_FAILURE;
  }

  std::atomic<long> released = 0;
  gmp::scheduler<> scheduler;
  scheduler.run([&] {
    const gmp::chan<void> gate;
    gmp::wait_group started;
    gmp::wait_group finished;
    started.add(count);
    for (long i = 0; i < count; ++i) {
      finished.go([&] {
        started.done();
        if (!gate.recv()) {  // false once the gate is closed
          ++released;
        }
      });
    }
    started.wait();
    std::cout << count << " goroutines are waiting, each on its own guarded stack, on "
              << scheduler.stats().threads << " threads.\n";
    gate.close();
    finished.wait();
  });

  std::cout << "Closing one channel released " << released << " of them.\n";
  return released == count ? EXIT_SUCCESS : EXIT_FAILURE;
}
