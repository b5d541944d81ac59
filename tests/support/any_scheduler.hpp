// A scheduler whose policies are chosen at run time, so that the suite is compiled once.
#pragma once

#include <gmpsched/gmpsched.hpp>

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>

namespace gmp = gmpsched;

namespace test {

using action = std::function<void()>;

class any_scheduler {
 public:
  any_scheduler() = default;
  any_scheduler(const any_scheduler&) = delete;
  any_scheduler& operator=(const any_scheduler&) = delete;
  virtual ~any_scheduler() = default;

  virtual void run(const action& f) = 0;
  virtual void go(action f) = 0;
  virtual std::size_t procs() = 0;
  virtual void set_procs(std::size_t count) = 0;
  virtual void stop_the_world(std::chrono::nanoseconds timeout, const action& f) = 0;
  virtual gmp::statistics stats() = 0;
  virtual std::string dump() = 0;
  virtual void start_trace(std::size_t events) = 0;
  virtual std::string stop_trace() = 0;
};

template <class Scheduler>
class erased_scheduler final : public any_scheduler {
 public:
  explicit erased_scheduler(const gmp::options& options) : scheduler_(options) {}

  void run(const action& f) override { scheduler_.run(f); }
  void go(action f) override { scheduler_.go(std::move(f)); }
  std::size_t procs() override { return scheduler_.procs(); }
  void set_procs(std::size_t count) override { scheduler_.set_procs(count); }
  void stop_the_world(std::chrono::nanoseconds timeout, const action& f) override {
    scheduler_.stop_the_world(timeout, f);
  }
  gmp::statistics stats() override { return scheduler_.stats(); }
  std::string dump() override {
    std::ostringstream out;
    scheduler_.dump(out);
    return out.str();
  }
  void start_trace(std::size_t events) override { scheduler_.start_trace(events); }
  std::string stop_trace() override {
    std::ostringstream out;
    scheduler_.stop_trace(out);
    return out.str();
  }

 private:
  Scheduler scheduler_;
};

// One policy from each axis.
struct combination {
  std::string_view queue;
  std::string_view steal;
  std::string_view preempt;
  std::string_view poller;
  std::unique_ptr<any_scheduler> (*make)(const gmp::options&);

  // As in "ring-half-signal-epoll".
  [[nodiscard]] std::string name() const;
};

// Returns true, so that a variable at namespace scope can call it.
bool add_combination(const combination& policies) noexcept;

template <class Scheduler>
bool add_combination(std::string_view queue, std::string_view steal, std::string_view preempt,
                     std::string_view poller) noexcept {
  const auto make = [](const gmp::options& options) -> std::unique_ptr<any_scheduler> {
    return std::make_unique<erased_scheduler<Scheduler>>(options);
  };
  return add_combination(
      {.queue = queue, .steal = steal, .preempt = preempt, .poller = poller, .make = make});
}

// Chooses the policies for this process. If they are not linked in, lists those that are and
// returns false.
bool choose_combination(std::string_view name);

const combination& chosen_combination();

}  // namespace test
