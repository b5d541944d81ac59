// Two translation units that include the library link, and see the same scheduler.
#include "programs/other_unit.hpp"

#include <cstdlib>

int main() {
  const bool distinct_goroutines = gmpsched::run([] {
    const auto other = test::id_of_new_goroutine().recv().value_or(0);
    return other != 0 && other != gmpsched::id();
  });
  return distinct_goroutines ? EXIT_SUCCESS : EXIT_FAILURE;
}
