// A goroutine sends squares down a channel.
#include <gmpsched/gmpsched.hpp>

#include <cstdlib>
#include <iostream>

namespace gmp = gmpsched;

int main() {
  const int total = gmp::run([] {
    const gmp::chan<int> squares;
    gmp::go([squares] {  // a channel is a handle, so capture it by value
      for (int i = 0; i < 5; ++i) {
        squares.send(i * i);
      }
      squares.close();
    });

    int sum = 0;
    for (const int square : squares) {
      std::cout << square << '\n';
      sum += square;
    }
    return sum;
  });
  return total == 30 ? EXIT_SUCCESS : EXIT_FAILURE;
}
