// A steal policy against a mock thief.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "gmpsched/conformance/allocation.hpp"
#include "gmpsched/conformance/session.hpp"
#include "gmpsched/core/random.hpp"
#include "gmpsched/policy/steal/concept.hpp"

namespace gmpsched::conformance::detail {

// One attempt's view of the Ps. A policy may be `noexcept`, so a fault is noted and thrown later.
class mock_thief {
 public:
  static constexpr std::size_t most_procs = 64;

  mock_thief(std::size_t id, std::size_t procs, core::random_source& random) noexcept
      : id_(id), procs_(procs), random_(random), outdated_(random.below(3) == 0) {
    const std::size_t busy_percent = std::array<std::size_t, 4>{0, 10, 50, 100}[random.below(4)];
    for (std::size_t p = 0; p < procs; ++p) {
      if (p != id && random.below(100) < busy_percent) {
        backlogs_[p] = 1 + random.below(random.below(2) == 0 ? 2 : 300);
      }
    }
  }

  [[nodiscard]] std::size_t id() const noexcept { return id_; }
  [[nodiscard]] std::size_t procs() const noexcept { return procs_; }

  [[nodiscard]] std::size_t backlog(std::size_t p) const noexcept {
    if (relents()) {
      return 1;
    }
    if (!expect(p < procs_, "victim", "it asked for the backlog of a P that does not exist")) {
      return 0;
    }
    return outdated_ && p != id_ ? random_.below(3) : backlogs_[p];
  }

  std::size_t take(std::size_t victim, std::size_t count) noexcept {
    if (relents()) {
      return 1;
    }
    if (!expect(victim < procs_, "victim", "it took from a P that does not exist") ||
        !expect(victim != id_, "victim", "it took from its own P")) {
      return 0;
    }
    const std::size_t taken = std::min(count, backlogs_[victim]);
    backlogs_[victim] -= taken;
    backlogs_[id_] += taken;
    return taken;
  }

  std::size_t random(std::size_t bound) noexcept {
    relents();
    expect(bound > 0, "random", "it asked for a random number below 0");
    return random_.below(bound);
  }

  // For the check, once the attempt is over.
  void judge(bool claimed_success, bool never_steals) const {
    const bool succeeded = backlogs_[id_] > 0;
    expect(claimed_success == succeeded, "result",
           succeeded ? "it took work and returned false" : "it took nothing and returned true");
    expect(!(never_steals && succeeded), "never_steals", "it took work");
    if (broken_rule_ != nullptr) {
      throw violation{broken_rule_, std::string(detail_) + ", as P " + std::to_string(id_) +
                                        " of " + std::to_string(procs_)};
    }
  }

 private:
  bool expect(bool kept, const char* rule, const char* detail) const noexcept {
    if (!kept && broken_rule_ == nullptr) {
      broken_rule_ = rule;
      detail_ = detail;
    }
    return kept;
  }

  // A policy that tries until it succeeds is told in the end that it has, so that it returns.
  bool relents() const noexcept {
    const std::size_t most_calls = 10'000 + (16 * procs_ * procs_);
    return !expect(++calls_ <= most_calls, "terminates", "one attempt went on and on");
  }

  std::size_t id_;
  std::size_t procs_;
  core::random_source& random_;
  bool outdated_;  // backlog() is no guide to what take() gets
  std::array<std::size_t, most_procs> backlogs_{};
  mutable std::size_t calls_ = 0;
  mutable const char* broken_rule_ = nullptr;
  mutable const char* detail_ = nullptr;
};

template <class Policy>
void attempt_steals(Policy& policy, std::size_t id, std::size_t procs,
                    core::random_source& random) {
  constexpr int attempts = 100;
  for (int attempt = 0; attempt < attempts; ++attempt) {
    mock_thief thief(id, procs, random);
    const bool claimed_success = policy.steal(thief);
    thief.judge(claimed_success, steal::never_steals<Policy>);
  }
}

// One object stays with its P while `set_procs` changes the count around it.
template <class Policy>
void attempt_steals_as(Policy& policy, std::size_t id, std::uint64_t seed) {
  core::random_source random(seed + id);
  for (const std::size_t procs : std::array<std::size_t, 7>{8, 64, 3, 2, 1, 5, 8}) {
    if (id < procs) {
      attempt_steals(policy, id, procs, random);
    }
  }
}

template <class Policy>
void check_steal(session& checks) {
  checks.run("attempts on mock Ps", [](const check_options& settings) {
    for (const std::size_t id : std::array<std::size_t, 5>{0, 1, 2, 7, 63}) {
      attempt_steals_as(*std::make_unique<Policy>(), id, settings.seed);
    }
  });
  checks.run_if_sound("use of the heap", [](const check_options& settings) {
    require_no_allocation([&] {
      return [&, policy = std::make_unique<Policy>()] {
        attempt_steals_as(*policy, 0, settings.seed);
      };
    });
  });
}

}  // namespace gmpsched::conformance::detail
