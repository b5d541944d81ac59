// Runs part of a test in a process of its own: for code that ends the process, changes it for good,
// or measures all of it. The child is this program started afresh, so it inherits no thread,
// handler or heap.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace test {

struct child_result {
  int exit_status = -1;  // -1 if a signal ended it
  int signal = 0;
  std::string output;  // stdout and stderr
};

using child_body = void (*)();

std::size_t add_child(child_body body) noexcept;
child_result start_child(std::size_t index, const std::vector<std::string>& launcher);

// Both processes number the bodies in the same order, before main.
template <class Body>
inline const std::size_t child_index = add_child(Body{});

// Runs a lambda that captures nothing, under the launcher's command line if there is one.
template <class Body>
  requires std::is_convertible_v<Body, child_body>
child_result run_in_child(Body /*body*/, const std::vector<std::string>& launcher = {}) {
  return start_child(child_index<Body>, launcher);
}

// Checks that the child returned, having made some EXPECTs that all held.
void check_passed(const child_result& child);

template <class Body>
void check_in_child(Body body) {
  check_passed(run_in_child(body));
}

// Checks that the child failed of its own accord, not by the watchdog, and printed all of these.
void check_died_saying(const child_result& child, const std::vector<std::string>& words);

// Whether these are a child's arguments, and that child's main function.
bool is_child(std::span<char*> arguments);
int child_main(std::span<char*> arguments);

}  // namespace test
