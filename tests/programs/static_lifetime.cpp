// A scheduler that starts before main and ends after it, and a channel used in a static destructor.
#include <gmpsched/gmpsched.hpp>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>

namespace gmp = gmpsched;

namespace {

void require(bool held, const char* what) {
  if (!held) {
    std::fprintf(stderr, "expected that %s\n", what);
    std::_Exit(EXIT_FAILURE);
  }
}

const gmp::chan<int> requests;
const gmp::chan<int> replies(1);

// Destroyed after the scheduler.
const struct after_scheduler {
  ~after_scheduler() {
    require(replies.try_recv() == -1, "the scheduler's destructor unwinds the server");
    require(!requests.try_send(1), "nobody is left to receive");
    replies.send(5);
    require(replies.recv() == 5, "a channel works after the scheduler has gone");
    gmp::sleep_for(std::chrono::microseconds(100));
  }
} last;

gmp::scheduler<> scheduler({.procs = 2, .shutdown_grace = std::chrono::hours(1)});

void serve() {
  try {
    for (const int value : requests) {
      replies.send(value + 1);
    }
  } catch (const gmp::cancelled&) {
    replies.send(-1);
    throw;
  }
}

bool server_answers() {
  requests.send(1);
  return replies.recv() == 2;
}

// Built before main, and destroyed after main's thread-locals but before the scheduler.
const struct before_scheduler {
  before_scheduler() {
    scheduler.go(serve);
    require(server_answers(), "goroutines run before main");
  }
  ~before_scheduler() {
    require(server_answers(), "goroutines run after main");
    require(scheduler.run(server_answers), "run works after main");
  }
} client;

}  // namespace

int main() { return scheduler.run(server_answers) ? EXIT_SUCCESS : EXIT_FAILURE; }
