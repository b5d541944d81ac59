#include "support/any_scheduler.hpp"

#include <cstdio>
#include <vector>

namespace test {
namespace {

struct registry {
  std::vector<combination> linked;
  std::size_t chosen = 0;
};

registry& combinations() {
  static registry instance;
  return instance;
}

}  // namespace

std::string combination::name() const {
  return std::string(queue)
      .append("-")
      .append(steal)
      .append("-")
      .append(preempt)
      .append("-")
      .append(poller);
}

bool add_combination(const combination& policies) noexcept {
  combinations().linked.push_back(policies);
  return true;
}

bool choose_combination(std::string_view name) {
  registry& all = combinations();
  for (std::size_t i = 0; i < all.linked.size(); ++i) {
    if (all.linked[i].name() == name) {
      all.chosen = i;
      return true;
    }
  }
  std::fputs("This program has these combinations of policies:\n", stderr);
  for (const combination& policies : all.linked) {
    std::fprintf(stderr, "  %s\n", policies.name().c_str());
  }
  return false;
}

const combination& chosen_combination() { return combinations().linked.at(combinations().chosen); }

}  // namespace test
