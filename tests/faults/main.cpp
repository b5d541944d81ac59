// Plays each scenario with the first request for a resource refused, then the second, and so on,
// each time in a child process. The library must do the work anyway or throw the cause. Either way
// it must account for every goroutine, and work again once the shortage is over.
//
// Usage: faults heap|mapping|thread [SCENARIO]
#include "faults/injection.hpp"
#include "faults/scenarios.hpp"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <limits>
#include <map>
#include <new>
#include <string>
#include <system_error>

namespace faults {
namespace {

constexpr unsigned time_limit_seconds = 60;
constexpr std::chrono::hours endless_grace(1);
constexpr std::chrono::milliseconds short_grace(100);

// A child's exit statuses, apart from failure.
constexpr int coped = 10;
constexpr int reported = 11;
constexpr int left_goroutines = 12;
constexpr int never_reached = 13;

// A goroutine that will never have a stack cannot end, nor can one that waits for it. Under any
// other fault, all must.
bool may_strand_goroutines(const fault& planned) {
  return planned.scarce == resource::mapping && planned.length > 1;
}

// Returns false if the scenario threw the cause. Any other exception ends the process.
bool completes(const scenario& chosen, const fault& planned) {
  const resource scarce = planned.scarce;
  try {
    chosen.play(may_strand_goroutines(planned) ? short_grace : endless_grace);
    return true;
  } catch (const std::bad_alloc&) {
    require(scarce != resource::thread, "bad_alloc means a lack of memory");
  } catch (const std::system_error& error) {
    const std::errc cause = scarce == resource::thread ? std::errc::resource_unavailable_try_again
                                                       : std::errc::not_enough_memory;
    if (error.code() != cause) {
      throw;
    }
  }
  return false;
}

int child_main(const scenario& chosen, const fault& planned) {
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  alarm(time_limit_seconds);

  inject(planned);
  const bool completed = completes(chosen, planned);
  const bool reached = lift();
  const bool all_ended = goroutines_left() == 0;
  require(completed || reached, "only a fault makes the scenario fail");
  require(all_ended || may_strand_goroutines(planned), "every goroutine has ended");
  chosen.play(endless_grace);

  if (!reached) {
    return never_reached;
  }
  if (!all_ended) {
    return left_goroutines;
  }
  return completed ? coped : reported;
}

struct outcome {
  int status = 0;  // as from waitpid
  std::string errors;

  [[nodiscard]] bool is(int code) const { return WIFEXITED(status) && WEXITSTATUS(status) == code; }

  // A goroutine that cannot be unwound may stay, but not in silence.
  [[nodiscard]] bool acceptable() const {
    return is(coped) || is(reported) ||
           (is(left_goroutines) && errors.find("abandoning") != std::string::npos);
  }

  [[nodiscard]] std::string describe() const {
    if (WIFEXITED(status)) {
      return "exit status " + std::to_string(WEXITSTATUS(status));
    }
    return WTERMSIG(status) == SIGALRM ? "hung" : "signal " + std::to_string(WTERMSIG(status));
  }
};

outcome run_child(const scenario& chosen, const fault& planned) {
  std::FILE* const log = std::tmpfile();
  require(log != nullptr, "a temporary file can be made");
  const pid_t child = fork();
  if (child == 0) {
    dup2(fileno(log), STDERR_FILENO);
    std::_Exit(child_main(chosen, planned));
  }
  outcome result;
  require(child > 0 && waitpid(child, &result.status, 0) == child, "a child can be run");
  std::rewind(log);
  for (int c = std::fgetc(log); c != EOF; c = std::fgetc(log)) {
    result.errors += static_cast<char>(c);
  }
  std::fclose(log);
  return result;
}

long lasting_length(const scenario& chosen, resource scarce) {
  constexpr long many_retries = 50;
  return scarce == resource::mapping && chosen.outwaits_shortage ? many_retries
                                                                 : std::numeric_limits<long>::max();
}

// Goes on until the scenario ends before the fault, or up to the first failure.
bool survives_every_point(const scenario& chosen, resource scarce, bool lasting) {
  std::cout << chosen.name << (lasting ? ", lasting refusal: " : ", one refusal: ");
  const long length = lasting ? lasting_length(chosen, scarce) : 1;
  long fallbacks = 0;
  for (long point = 0;; ++point) {
    const outcome result = run_child(chosen, {.scarce = scarce, .point = point, .length = length});
    // Every scheduler needs all three resources, so a first fault that is missed was not injected.
    if (result.is(never_reached) && point > 0) {
      std::cout << point << " points, " << fallbacks << " without an exception\n";
      return true;
    }
    if (!result.acceptable()) {
      std::cout << "FAILED at point " << point << ", " << result.describe() << '\n'
                << result.errors;
      return false;
    }
    fallbacks += result.is(coped) ? 1 : 0;
  }
}

}  // namespace
}  // namespace faults

int main(int argc, char** argv) {
  using faults::resource;
  const std::map<std::string, resource> resources{
      {"heap", resource::heap}, {"mapping", resource::mapping}, {"thread", resource::thread}};
  faults::require(argc > 1 && resources.contains(argv[1]), "the first argument names a resource");

  std::cout << std::unitbuf;
  int played = 0;
  int failed = 0;
  for (const faults::scenario& chosen : faults::scenarios()) {
    if (argc > 2 && chosen.name != argv[2]) {
      continue;
    }
    for (const bool lasting : {false, true}) {
      ++played;
      failed += faults::survives_every_point(chosen, resources.at(argv[1]), lasting) ? 0 : 1;
    }
  }
  return played > 0 && failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
