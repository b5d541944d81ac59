#include "support/child.hpp"

#include "support/harness.hpp"
#include "support/watchdog.hpp"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace test {
namespace {

constexpr std::string_view child_flag = "--child";

std::vector<child_body>& bodies() {
  static std::vector<child_body> all;
  return all;
}

std::string read_to_end(int descriptor) {
  std::string text;
  std::array<char, 4096> buffer{};
  for (;;) {
    const ssize_t count = read(descriptor, buffer.data(), buffer.size());
    if (count > 0) {
      text.append(buffer.data(), static_cast<std::size_t>(count));
    } else if (count == 0 || errno != EINTR) {
      return text;
    }
  }
}

}  // namespace

std::size_t add_child(child_body body) noexcept {
  bodies().push_back(body);
  return bodies().size() - 1;
}

child_result start_child(std::size_t index, const std::vector<std::string>& launcher) {
  const settings& now = current_settings();
  std::vector<std::string> words = launcher.empty() ? emulator() : launcher;
  words.insert(words.end(), {now.program, std::string(child_flag), std::to_string(index),
                             chosen_combination().name(), std::to_string(now.time_limit)});
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) {
    arguments.push_back(word.data());
  }
  arguments.push_back(nullptr);

  // The child's own watchdog fires first, so that its output is not lost.
  arm_watchdog(now.current_test, std::chrono::seconds(2 * now.time_limit));
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  const pid_t pid = fork();
  if (pid == 0) {
    dup2(ends[1], STDOUT_FILENO);
    dup2(ends[1], STDERR_FILENO);
    close(ends[0]);
    close(ends[1]);
    execvp(arguments[0], arguments.data());
    _exit(127);
  }
  close(ends[1]);
  child_result result;
  result.output = read_to_end(ends[0]);
  close(ends[0]);
  REQUIRE(pid > 0);
  int status = 0;
  while (waitpid(pid, &status, 0) < 0) {
    REQUIRE(errno == EINTR);
  }
  if (WIFEXITED(status)) {
    result.exit_status = WEXITSTATUS(status);
  }
  if (WIFSIGNALED(status)) {
    result.signal = WTERMSIG(status);
  }
  return result;
}

void check_passed(const child_result& child) {
  INFO(chosen_combination().name() << ", signal " << child.signal << ", output:\n" << child.output);
  CHECK(child.exit_status == 0);
  CHECK(contains(child.output, "checks held, 0 failed"));
}

void check_died_saying(const child_result& child, const std::vector<std::string>& words) {
  INFO("output:\n" << child.output);
  CHECK(child.exit_status != 0);
  CHECK_FALSE(contains(child.output, "HUNG"));
  CHECK_FALSE(contains(child.output, "checks held"));
  for (const std::string& word : words) {
    CAPTURE(word);
    CHECK(contains(child.output, word));
  }
}

bool is_child(std::span<char*> arguments) {
  return arguments.size() == 5 && arguments[1] == child_flag;
}

int child_main(std::span<char*> arguments) {
  // Many children are meant to crash.
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  if (!choose_combination(arguments[3])) {
    return EXIT_FAILURE;
  }
  arm_watchdog(std::string("child ") + arguments[2], std::chrono::seconds(std::stoi(arguments[4])));
  bodies().at(std::stoul(arguments[2]))();
  return finish_ledger();
}

}  // namespace test
