#include "command_line.hpp"

#include <charconv>
#include <cstddef>
#include <iostream>
#include <span>
#include <string_view>

namespace interleavings {
namespace {

constexpr int found_counterexample = 1;
constexpr int other_failure = 2;

bool parse(std::string_view text, unsigned& number) {
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  return error == std::errc() && stop == end;
}

int usage(std::string_view program, std::initializer_list<check> checks) {
  std::cerr << "Usage: " << program << " [CHECK [PREEMPTIONS WEAK_EFFECTS]]\nThe checks are:\n";
  for (const check& each : checks) {
    std::cerr << "  " << each.name << '\n';
  }
  return other_failure;
}

}  // namespace

int run_checks(int argc, char** argv, std::initializer_list<check> checks) {
  const std::span arguments(argv, static_cast<std::size_t>(argc));
  bounds given{};
  const bool has_bounds = argc == 4 && parse(arguments[2], given.preemptions) &&
                          parse(arguments[3], given.weak_effects);
  if (argc > 2 && !has_bounds) {
    return usage(arguments[0], checks);
  }
  bool ran = false;
  for (check each : checks) {
    if (argc > 1 && each.name != arguments[1]) {
      continue;
    }
    if (has_bounds) {
      each.limits = given;
    }
    const verdict result = explore(each);
    std::cout.flush();
    if (result != verdict::passed) {
      return result == verdict::counterexample ? found_counterexample : other_failure;
    }
    ran = true;
  }
  return ran ? 0 : usage(arguments[0], checks);
}

}  // namespace interleavings
