// A host that knows nothing of gmpsched loads the workout, runs it and unloads it, twice.
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

#include "workout.hpp"

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("Usage: loader LIBRARY\n", stderr);
    return EXIT_FAILURE;
  }
  for (int round = 0; round < 2; ++round) {
    void* const library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    void* const entry = library != nullptr ? dlsym(library, "workout") : nullptr;
    if (entry == nullptr) {
      std::fprintf(stderr, "%s\n", dlerror());  // NOLINT(concurrency-mt-unsafe): one thread
      return EXIT_FAILURE;
    }
    if (!reinterpret_cast<decltype(&workout)>(entry)() || dlclose(library) != 0) {
      return EXIT_FAILURE;
    }
  }
  return EXIT_SUCCESS;
}
