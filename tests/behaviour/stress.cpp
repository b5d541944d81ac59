// A moment of the stress program, under each combination of policies.
#include "stress/stress.hpp"

#include "support/harness.hpp"

namespace test {
namespace {

TEST_CASE("a random mix of everything loses nothing", "[suite]") {
  for_each_procs([](std::size_t procs) {
    stress({.seed = current_settings().seed, .length = 300ms, .procs = procs});
  });
}

}  // namespace
}  // namespace test
