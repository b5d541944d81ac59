// One child's failure cancels its siblings, and a timeout cancels a wait.
#include <gmpsched/gmpsched.hpp>

#include <chrono>
#include <cstdlib>
#include <iostream>
#include <stdexcept>

namespace gmp = gmpsched;
using namespace std::chrono_literals;

namespace {

bool failure_cancels_siblings() {
  try {
    gmp::with_scope([](gmp::scope& scope) {
      scope.go([] { gmp::sleep_for(1h); });  // throws gmp::cancelled, which ends it quietly
      scope.go([] { throw std::runtime_error("the mirror is down"); });
    });
  } catch (const std::runtime_error& error) {
    std::cout << "Both children have ended, because " << error.what() << ".\n";
    return true;
  }
  return false;
}

bool timeout_cancels_a_wait() {
  const gmp::chan<int> silent;
  try {
    gmp::with_timeout(20ms, [&] { return silent.recv(); });
  } catch (const gmp::timed_out&) {
    std::cout << "No reply came in 20 ms.\n";
    return true;
  }
  return false;
}

bool task_returns_a_value() {
  auto task = gmp::async([] { return 6 * 7; });
  const int answer = task.get();
  std::cout << "The task returned " << answer << ".\n";
  return answer == 42;
}

}  // namespace

int main() {
  const bool correct = gmp::run([] {
    return failure_cancels_siblings() && timeout_cancels_a_wait() && task_returns_a_value();
  });
  return correct ? EXIT_SUCCESS : EXIT_FAILURE;
}
