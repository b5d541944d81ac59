// Answers one question of the study, as CSV on standard output. study.py calls it.
//
// Usage: study QUESTION real|simulated full|quick
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <iostream>
#include <string_view>
#include <vector>

#include "questions.hpp"

namespace {

// A terminal gets a count that overwrites itself, and a log gets a line for each quarter.
void show_progress(std::size_t done, std::size_t total) {
  if (::isatty(STDERR_FILENO) != 0) {
    std::cerr << "  " << done << " of " << total << " runs" << (done < total ? '\r' : '\n');
  } else if (4 * done / total != 4 * (done - 1) / total) {
    std::cerr << "  " << done << " of " << total << " runs\n";
  }
}

int usage() {
  std::cerr << "Usage: study QUESTION real|simulated full|quick\nThe questions are:";
  for (const study::question& each : study::questions()) {
    std::cerr << ' ' << each.name;
  }
  std::cerr << '\n';
  return 2;
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string_view> words(argv + 1, argv + argc);
  if (words.size() != 3) {
    return usage();
  }
  const auto asked = std::ranges::find(study::questions(), words[0], &study::question::name);
  const bool simulated = words[1] == "simulated";
  const bool quick = words[2] == "quick";
  if (asked == study::questions().end() || (!simulated && words[1] != "real") ||
      (!quick && words[2] != "full")) {
    return usage();
  }

  const study::setting setting{
      .simulated = simulated,
      .quick = quick,
      .schedulers = simulated ? study::simulated_schedulers() : study::real_schedulers(),
      .plan = {.repeats = quick ? 2U : 5U, .warm_ups = quick ? 0U : 1U, .progress = show_progress}};
  asked->answer(setting).write_csv(std::cout);
  return std::cout.flush() ? EXIT_SUCCESS : EXIT_FAILURE;
}
