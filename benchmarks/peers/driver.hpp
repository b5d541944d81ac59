// The command line and output of ../run_workload.cpp, for another library.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

namespace peers {

inline double scale = 1;

inline long scaled(long count) {
  return std::max(1L, static_cast<long>(static_cast<double>(count) * scale));
}

inline void check(bool correct) {
  if (!correct) {
    std::fputs("wrong result\n", stderr);
    std::abort();
  }
}

inline unsigned threads() {
  const char* const variable = std::getenv("GOMAXPROCS");
  return static_cast<unsigned>(std::max(1, variable != nullptr ? std::atoi(variable) : 1));
}

// Each workload returns how many operations it did.
inline int run(int argc, char** argv, const std::map<std::string, long (*)()>& workloads) {
  const std::string name = argc > 1 ? argv[1] : "";
  if (name == "--list") {
    for (const auto& each : workloads) {
      std::puts(each.first.c_str());
    }
    return EXIT_SUCCESS;
  }
  if (!workloads.contains(name)) {
    std::fputs("usage: NAME [SCALE], or --list\n", stderr);
    return EXIT_FAILURE;
  }
  scale = argc > 2 ? std::strtod(argv[2], nullptr) : 1;
  const auto start = std::chrono::steady_clock::now();
  const long operations = workloads.at(name)();
  const std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - start;
  std::printf("%s %.1f ns/op\n", name.c_str(), taken.count() / static_cast<double>(operations));
  return EXIT_SUCCESS;
}

}  // namespace peers
