// The checker's interface, on Relacy.
#include "checker.hpp"

#include <algorithm>
#include <array>
#include <bitset>
#include <cstdlib>
#include <iostream>
#include <map>
#include <optional>
#include <span>
#include <sstream>
#include <string>

#include "bounded_search.hpp"
#include "relacy.hpp"

namespace interleavings {
namespace {

constexpr std::size_t max_words = 512;
constexpr std::size_t max_plains = 32;
constexpr unsigned max_steps = 20'000;  // an execution with more is a livelock

using word_set = std::bitset<max_words>;

// What lasts from one execution to the next.
struct exploration {
  const check* subject = nullptr;
  // A preemption matters only before a word that one thread writes and another uses. Which those
  // are is learned on the way, and the search is repeated until it has met no new one.
  word_set shared;
  word_set found_shared;
  std::map<std::string_view, bool> witnessed;
};

exploration search;

rl::debug_info info(site where) { return {"", where.file_name(), where.line()}; }

rl::memory_order translate(std::memory_order order) {
  switch (order) {
    case std::memory_order_relaxed:
      return rl::mo_relaxed;
    case std::memory_order_consume:
    case std::memory_order_acquire:
      return rl::mo_acquire;
    case std::memory_order_release:
      return rl::mo_release;
    case std::memory_order_acq_rel:
      return rl::mo_acq_rel;
    default:
      return rl::mo_seq_cst;
  }
}

struct cell {
  explicit cell(std::uint64_t initial) : value(initial) {}

  rl::atomic<std::uint64_t> value;
  std::bitset<max_threads> users;
  bool written = false;
};

struct thread_state {
  bool asleep = false;
  bool ended = false;
  bool timed_out = false;
  nanos deadline = never;
  const cell* last_used = nullptr;  // while asleep, a change to it wakes the thread
  std::uint64_t last_value = 0;
};

class execution;
execution* current = nullptr;

// Relacy makes one for each order that it tries.
class execution : public rl::test_suite<execution, max_threads> {
 public:
  void before() {
    current = this;
    for (std::optional<word>& each : fence_words) {
      each.emplace();
    }
    scenario_ = search.subject->make();
    racing_ = true;
  }

  void thread(unsigned index) {
    if (index >= steer.threads) {
      return;
    }
    scenario_->run(index);
    threads_[index].ended = true;
    if (std::ranges::all_of(threads(), &thread_state::ended)) {
      racing_ = false;
      stop_exploring();
    }
    advance_clock_if_all_sleep();
  }

  void after() {
    scenario_->verify();
    scenario_.reset();
  }

  std::size_t add_word(std::uint64_t initial) {
    require(!racing_ && word_count_ < max_words, "words are made beforehand, and not too many");
    cells_[word_count_].emplace(initial);
    return word_count_++;
  }

  std::size_t add_plain() {
    require(!racing_ && plain_count_ < max_plains, "plains are made beforehand, and not too many");
    plains[plain_count_].emplace(0);
    return plain_count_++;
  }

  // Runs an operation that returns the value which it read.
  template <class Operation>
  std::uint64_t access(std::size_t index, bool writes, Operation operation) {
    cell& target = *cells_[index];
    steer.may_preempt = search.shared[index];
    const std::uint64_t read = operation(target.value);
    if (racing_) {
      note_use(index, writes);
      thread_state& self = threads_[this_thread()];
      self.last_used = &target;
      self.last_value = writes ? target.value.debug_value() : read;
      for (thread_state& other : threads()) {
        if (other.asleep && other.last_used == &target && has_changed(other)) {
          wake(other);
        }
      }
    }
    return read;
  }

  bool sleep(nanos deadline, bool until_change, site where) {
    require(racing_, "only a thread sleeps", where);
    thread_state& self = threads_[this_thread()];
    if (!until_change) {
      self.last_used = nullptr;
    } else if (has_changed(self)) {
      return true;
    }
    self.asleep = true;
    self.timed_out = false;
    self.deadline = deadline;
    advance_clock_if_all_sleep();
    if (self.asleep) {
      rl::ctx().park_current_thread(false, false, false, info(where));
    }
    return !self.timed_out;
  }

  nanos clock = 0;
  std::array<std::optional<word>, max_threads> fence_words;
  std::array<std::optional<rl::var<int>>, max_plains> plains;

 private:
  std::span<thread_state> threads() { return std::span(threads_).first(steer.threads); }

  static bool has_changed(const thread_state& watcher) {
    return watcher.last_used->value.debug_value() != watcher.last_value;
  }

  void note_use(std::size_t index, bool writes) {
    if (steer.exploring) {
      cell& target = *cells_[index];
      target.users[this_thread()] = true;
      target.written = target.written || writes;
      if (target.written && !search.found_shared[index] && target.users.count() > 1) {
        search.found_shared[index] = true;
      }
    }
  }

  void wake(thread_state& sleeper) {
    sleeper.asleep = false;
    const auto index = static_cast<unsigned>(&sleeper - threads_.data());
    if (index != this_thread()) {
      rl::ctx().unpark_thread(static_cast<rl::thread_id_t>(index), false, info(site::current()));
    }
  }

  // With no deadline left, Relacy reports a deadlock.
  void advance_clock_if_all_sleep() {
    nanos earliest = never;
    for (const thread_state& each : threads()) {
      if (each.asleep) {
        earliest = std::min(earliest, each.deadline);
      } else if (!each.ended) {
        return;
      }
    }
    if (earliest == never) {
      return;
    }
    clock = std::max(clock, earliest);
    for (thread_state& each : threads()) {
      if (each.asleep && each.deadline <= clock) {
        each.timed_out = true;
        wake(each);
      }
    }
  }

  std::array<std::optional<cell>, max_words> cells_;
  std::size_t word_count_ = 0;
  std::size_t plain_count_ = 0;
  std::array<thread_state, max_threads> threads_;
  std::unique_ptr<scenario> scenario_;
  bool racing_ = false;
};

// Relacy would branch at each `delete`, on whether the address is reused.
class context final : public rl::context_impl<execution, bounded_search> {
 public:
  using context_impl::alloc;
  using context_impl::context_impl;
  using context_impl::free;

  void* alloc(std::size_t size) override { return std::malloc(size); }
  void free(void* memory) override { std::free(memory); }
};

// Starts at `position`, and leaves the failing execution there. Returns whether none failed.
bool run_search(rl::test_params& params, std::string& position) {
  std::istringstream start(position);
  std::ostringstream failure;
  bounded_search::shared_context_t shared;
  const rl::test_result_e result = context(params, shared).simulate(failure, start, false);
  position = failure.str();
  return result == rl::test_result_success;
}

// Returns how many executions there were, or nothing if one failed.
std::optional<rl::iteration_t> search_within(bounds limits) {
  std::ostream nowhere(nullptr);
  rl::test_params params;
  params.search_type = rl::sched_bound;
  params.execution_depth_limit = max_steps;
  params.progress_stream = &nowhere;
  steer.limits = limits;
  do {
    search.shared = search.found_shared;
    std::string position;
    if (!run_search(params, position)) {
      std::cout << search.subject->name << ": FAILED\n";
      params.collect_history = true;
      run_search(params, position);
      return std::nullopt;
    }
  } while (search.shared != search.found_shared);
  return params.stop_iteration;
}

}  // namespace

verdict explore(const check& subject) {
  search = {};
  search.subject = &subject;
  steer.threads = subject.threads;
  // The bound grows, so that a failure is shown with as few preemptions as it takes.
  std::optional<rl::iteration_t> executions;
  for (unsigned preemptions = 0; preemptions <= subject.limits.preemptions; ++preemptions) {
    executions = search_within({preemptions, subject.limits.weak_effects});
    if (!executions) {
      return verdict::counterexample;
    }
  }
  for (const auto& [what, witnessed] : search.witnessed) {
    if (!witnessed) {
      std::cout << subject.name << ": VACUOUS, in no execution " << what << '\n';
      return verdict::vacuous;
    }
  }
  std::cout << subject.name << ": passed " << *executions << " executions of " << subject.threads
            << " threads, with up to " << subject.limits.preemptions << " preemptions and "
            << subject.limits.weak_effects << " weak effects\n";
  return verdict::passed;
}

void require(bool holds, const char* what, site where) {
  if (!holds) {
    rl::ctx().fail_test(what, rl::test_result_user_assert_failed, info(where));
  }
}

void sometimes(bool holds, std::string_view what) { search.witnessed[what] |= holds; }

void stop_exploring() { steer.exploring = false; }

unsigned this_thread() { return rl::thread_index(); }

word::word(std::uint64_t initial) : index_(current->add_word(initial)) {}

std::uint64_t word::load(std::memory_order order, site where) const {
  return current->access(index_, false,
                         [&](auto& value) { return value.load(translate(order), info(where)); });
}

void word::store(std::uint64_t value, std::memory_order order, site where) {
  current->access(index_, true, [&](auto& target) {
    target.store(value, translate(order), info(where));
    return value;
  });
}

std::uint64_t word::modify(operation how, std::uint64_t operand, std::memory_order order,
                           site where) {
  return current->access(index_, true, [&](auto& value) {
    switch (how) {
      case operation::add:
        return value.fetch_add(operand, translate(order), info(where));
      case operation::bit_and:
        return value.fetch_and(operand, translate(order), info(where));
      case operation::bit_or:
        return value.fetch_or(operand, translate(order), info(where));
      default:
        return value.exchange(operand, translate(order), info(where));
    }
  });
}

bool word::compare_exchange(std::uint64_t& expected, std::uint64_t desired, bool weak,
                            std::memory_order success, std::memory_order failure, site where) {
  bool exchanged = false;
  current->access(index_, true, [&](auto& value) {
    const auto attempt = [&](auto may_fail) {
      return value.compare_exchange(may_fail, expected, desired, translate(success),
                                    translate(failure), info(where));
    };
    exchanged = weak ? attempt(rl::bool_t<true>()) : attempt(rl::bool_t<false>());
    return expected;
  });
  return exchanged;
}

plain::plain() : index_(current->add_plain()) {}

int plain::get(site where) const { return (*current->plains[index_])(info(where)).load(); }

void plain::set(int value, site where) { (*current->plains[index_])(info(where)).store(value); }

void full_fence(site where) {
  steer.may_preempt = true;
  rl::atomic_thread_fence(rl::mo_seq_cst, info(where));
}

// Each thread has a word that only its light fences and the heavy ones touch. Relacy's own
// system-wide fence moves every thread's clock to the latest, which hides races that follow it.
void light_fence(site where) {
  current->fence_words[this_thread()]->modify(word::operation::add, 0, std::memory_order_acq_rel,
                                              where);
}

void heavy_fence(site where) {
  full_fence(where);
  for (std::optional<word>& each : std::span(current->fence_words).first(steer.threads)) {
    each->modify(word::operation::add, 0, std::memory_order_acq_rel, where);
  }
}

nanos now() { return current->clock; }

void sleep_until(nanos deadline, site where) { current->sleep(deadline, false, where); }

bool await_change(nanos deadline, site where) { return current->sleep(deadline, true, where); }

}  // namespace interleavings
