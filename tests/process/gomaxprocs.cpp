// Where the number of Ps comes from when the options leave it open.
#include "support/child.hpp"
#include "support/harness.hpp"

#include <sched.h>
#include <cstdlib>

namespace test {
namespace {

std::size_t procs_with(const char* variable, const gmp::options& options = {}) {
  if (variable == nullptr) {
    unsetenv("GOMAXPROCS");
  } else {
    setenv("GOMAXPROCS", variable, 1);
  }
  return make_scheduler(options)->procs();
}

TEST_CASE("GOMAXPROCS sets the number of Ps, unless the options do", "[process]") {
  check_in_child([] {
    EXPECT_EQ(procs_with("1"), 1);
    EXPECT_EQ(procs_with("37"), 37);
    EXPECT_EQ(procs_with("37", {.procs = 3}), 3);
  });
}

TEST_CASE("a GOMAXPROCS that is not a positive number is ignored", "[process]") {
  check_in_child([] {
    const std::size_t usual = procs_with(nullptr);
    for (const char* text :
         {"", "0", "-37", "many", "37x", "37.5", " 37", "99999999999999999999999"}) {
      EXPECT_EQ(procs_with(text), usual);
    }
  });
}

TEST_CASE("the affinity mask bounds the number of Ps", "[process]") {
  check_in_child([] {
    cpu_set_t mask;
    EXPECT_EQ(sched_getaffinity(0, sizeof(mask), &mask), 0);
    EXPECT_LE(1, procs_with(nullptr));
    EXPECT_LE(procs_with(nullptr), CPU_COUNT(&mask));

    CPU_ZERO(&mask);
    CPU_SET(static_cast<std::size_t>(sched_getcpu()), &mask);
    EXPECT_EQ(sched_setaffinity(0, sizeof(mask), &mask), 0);
    EXPECT_EQ(procs_with(nullptr), 1);
    EXPECT_EQ(procs_with("5"), 5);
  });
}

}  // namespace
}  // namespace test
