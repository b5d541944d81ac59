// What a scenario sees of the checker. Relacy defines macros such as `$` and replaces `operator
// new`, so it stays behind this interface, and is compiled only once.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <source_location>
#include <string_view>

namespace interleavings {

using site = std::source_location;

// Made afresh for each execution. It must do the same whenever the checker makes the same choices.
class scenario {
 public:
  scenario() = default;
  scenario(const scenario&) = delete;
  scenario& operator=(const scenario&) = delete;
  virtual ~scenario() = default;

  virtual void run(unsigned thread) = 0;
  // Once every thread has ended.
  virtual void verify() = 0;
};

// The most of each in one execution. Every execution within them is run.
struct bounds {
  unsigned preemptions;   // a switch from a thread that sleeps or ends is free
  unsigned weak_effects;  // loads of an old value, and spurious failures of a weak exchange
};

struct check {
  std::string_view name;
  unsigned threads;
  bounds limits;
  std::unique_ptr<scenario> (*make)();
};

template <class Scenario>
check check_of(std::string_view name, bounds limits) {
  return {name, Scenario::threads, limits,
          []() -> std::unique_ptr<scenario> { return std::make_unique<Scenario>(); }};
}

inline constexpr unsigned max_threads = 4;

enum class verdict { passed, counterexample, vacuous };

// Prints the result, with the history of the execution that failed if there is one.
verdict explore(const check& subject);

// The rest is for use within a scenario.

void require(bool holds, const char* what, site where = site::current());

// Fails the check as vacuous unless this holds in at least one execution.
void sometimes(bool holds, std::string_view what);

// The rest of this execution is only tidying up, so one order will do.
void stop_exploring();

unsigned this_thread();

// An atomic variable. Only a scenario's constructor may make one.
class word {
 public:
  enum class operation { exchange, add, bit_and, bit_or };

  explicit word(std::uint64_t initial = 0);
  word(const word&) = delete;
  word& operator=(const word&) = delete;

  [[nodiscard]] std::uint64_t load(std::memory_order order, site where) const;
  void store(std::uint64_t value, std::memory_order order, site where);
  std::uint64_t modify(operation how, std::uint64_t operand, std::memory_order order, site where);
  bool compare_exchange(std::uint64_t& expected, std::uint64_t desired, bool weak,
                        std::memory_order success, std::memory_order failure, site where);

 private:
  std::size_t index_;
};

// An ordinary variable, at first 0. Two accesses that race fail the check.
class plain {
 public:
  plain();
  plain(const plain&) = delete;
  plain& operator=(const plain&) = delete;

  [[nodiscard]] int get(site where = site::current()) const;
  void set(int value, site where = site::current());
  void increment(site where = site::current()) { set(get(where) + 1, where); }

 private:
  std::size_t index_;
};

void full_fence(site where);

// A light fence is ordered with each heavy one, and with nothing else.
void light_fence(site where);
void heavy_fence(site where);

// Time stands still until every thread sleeps, and then jumps to the earliest deadline.
using nanos = std::int64_t;
inline constexpr nanos never = std::numeric_limits<nanos>::max();
nanos now();
void sleep_until(nanos deadline, site where = site::current());

// Sleeps until the word that this thread used last has another value than it saw or left there.
// Returns false if the deadline came first.
bool await_change(nanos deadline, site where = site::current());

}  // namespace interleavings
