// Three programs with a fault each, and what shows it. docs/observing.md goes through them.
// Usage: diagnoses [deadlock|leak|threads]
#include <gmpsched/gmpsched.hpp>

#include <chrono>
#include <cstdlib>
#include <iostream>
#include <string_view>
#include <thread>

namespace gmp = gmpsched;
using namespace std::chrono_literals;

// The fault: main sends every job before it reads a result.
bool show_deadlock() {
  try {
    gmp::run([] {
      const gmp::chan<int> jobs;
      const gmp::chan<int> results;
      for (int i = 0; i < 3; ++i) {
        gmp::go({.name = "worker"}, [=] {
          for (const int job : jobs) {
            results.send(job * job);
          }
        });
      }
      for (int job = 0; job < 10; ++job) {
        jobs.send(job);
      }
    });
  } catch (const gmp::deadlock& error) {
    std::cout << error.what() << '\n';
    return true;
  }
  return false;
}

[[gnu::noinline]] void ask_replica(const gmp::chan<int>& answers, int replica) {
  gmp::sleep_for(1ms * replica);
  answers.send(replica);
}

// The fault: nobody receives the slower answer.
int first_answer() {
  const gmp::chan<int> answers;
  for (const int replica : {1, 2}) {
    gmp::go({.name = "replica"}, [=] { ask_replica(answers, replica); });
  }
  return *answers.recv();
}

bool show_leak() {
  gmp::scheduler<> scheduler({.procs = 2});
  scheduler.run([] {
    for (int request = 0; request < 1000; ++request) {
      first_answer();
    }
    gmp::sleep_for(100ms);
  });
  scheduler.dump(std::cout);
  return scheduler.stats().goroutines >= 1000;
}

// The fault: it stands for a client library that blocks, and nothing bounds the calls.
void query_database() { std::this_thread::sleep_for(500ms); }

bool show_threads() {
  gmp::scheduler<> scheduler({.procs = 2});
  scheduler.run([] {
    gmp::scope requests;
    for (int i = 0; i < 100; ++i) {
      requests.go({.name = "request"}, query_database);
      gmp::sleep_for(5ms);
    }
  });
  return scheduler.stats().handoffs > 0;
}

int main(int argc, char** argv) {
  const std::string_view chosen = argc > 1 ? argv[1] : "deadlock";
  if (chosen != "deadlock" && chosen != "leak" && chosen != "threads") {
    std::cerr << "Usage: diagnoses [deadlock|leak|threads]\n";
    return 2;
  }
  const auto show = chosen == "leak"      ? show_leak
                    : chosen == "threads" ? show_threads
                                          : show_deadlock;
  return show() ? EXIT_SUCCESS : EXIT_FAILURE;
}
