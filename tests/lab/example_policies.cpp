// The example policies choose as they claim. examples/user_policies checks their conformance.
#include "lab/schedulers.hpp"
#include "support/catch.hpp"
#include "user_policies/near_first.hpp"

#include <cstddef>
#include <cstdint>
#include <vector>

namespace {

// P 5 of 7, whose every attempt fails.
struct unlucky_thief {
  static std::size_t id() { return 5; }
  static std::size_t procs() { return 7; }
  static std::size_t backlog(std::size_t /*p*/) { return 1; }

  std::size_t take(std::size_t victim, std::size_t /*count*/) {
    victims.push_back(victim);
    return 0;
  }

  std::vector<std::size_t> victims;
};

}  // namespace

TEST_CASE("earliest_deadline runs the lowest hint first", "[lab]") {
  std::vector<std::int64_t> order;
  const lab::workload work([&] {
    gmp::wait_group all;
    for (const std::int64_t deadline : {30, 10, 50, 20, 40}) {
      all.go({.hint = deadline}, [&order, deadline] { order.push_back(deadline); });
    }
    all.wait();
  });
  static_cast<void>(lab::compare({.procs = {1}, .repeats = 1},
                                 {lab_test::simulated_with_example_policies()}, {work}));
  CHECK(order == std::vector<std::int64_t>{10, 20, 30, 40, 50});
}

TEST_CASE("near_first tries its pair, then its four, then the rest", "[lab]") {
  unlucky_thief thief;
  CHECK(!user_policies::near_first::steal(thief));
  CHECK(thief.victims == std::vector<std::size_t>{4, 6, 1, 0, 3, 2});
}
