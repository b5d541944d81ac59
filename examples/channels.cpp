// A pool of workers between two channels, read with select and a timeout.
#include <gmpsched/gmpsched.hpp>

#include <chrono>
#include <cstdlib>
#include <iostream>
#include <optional>

namespace gmp = gmpsched;
using namespace std::chrono_literals;

namespace {

void work(const gmp::receiver<int>& jobs, const gmp::sender<int>& results) {
  for (const int job : jobs) {
    gmp::sleep_for(10ms);  // parks the goroutine, and its thread runs another
    results.send(job * job);
  }
}

int sum_of_squares(int count) {
  const gmp::chan<int> jobs;
  const gmp::chan<int> results(16);
  for (int worker = 0; worker < 25; ++worker) {
    gmp::go([jobs, results] { work(jobs, results); });
  }
  gmp::go([jobs, count] {
    for (int job = 1; job <= count; ++job) {
      jobs.send(job);
    }
    jobs.close();
  });

  int sum = 0;
  for (int received = 0; received < count;) {
    gmp::select(gmp::on_recv(results,
                             [&](std::optional<int> square) {
                               sum += square.value_or(0);
                               ++received;
                             }),
                gmp::on_timeout(1s, [] { std::cout << "still waiting\n"; }));
  }
  return sum;
}

}  // namespace

int main() {
  const int sum = gmp::run([] { return sum_of_squares(100); });
  std::cout << "The first 100 squares add up to " << sum << '\n';
  return sum == 338'350 ? EXIT_SUCCESS : EXIT_FAILURE;
}
