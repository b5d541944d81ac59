// The wait record: a signal against a timeout against a cancellation.
#include "gmpsched/core/wait_record.hpp"

#include <optional>
#include <utility>

#include "command_line.hpp"
#include "platform.hpp"

namespace interleavings {
namespace {

using gmpsched::core::outcome;
using record = gmpsched::core::basic_wait_record<platform>;

constexpr outcome delivered = gmpsched::core::signalled_case(2);

// The waiter times itself out, as a plain thread does, while three others try to end its wait.
class one_winner final : public scenario {
 public:
  static constexpr unsigned threads = 4;

  void run(unsigned thread) override {
    if (thread == 0) {
      wait();
    } else if (thread == 1 && record_.claim(delivered)) {
      complete(delivered);
    } else if (thread == 2 && record_.claim(outcome::expired)) {
      complete(outcome::expired);
    } else if (thread == 3 && record_.claim_cancelled(this)) {
      complete(outcome::cancelled);
    }
  }

  void verify() override {
    for (const auto& [result, what] : {std::pair{delivered, "the signal wins"},
                                       {outcome::expired, "the timeout wins"},
                                       {outcome::cancelled, "the cancellation wins"},
                                       {outcome::retry, "the waiter withdraws"}}) {
      sometimes(winner_ == result, what);
    }
    require(!record_.armed() && record_.result() == winner_, "the result stays the winner's");
  }

 private:
  void wait() {
    operation_.set(1);
    record_.arm(this);
    if (record_.claim(outcome::retry)) {
      complete(outcome::retry);
    }
    woken_.wait_until(never);
    require(record_.result() == winner_, "the waiter sees the winner's result");
    require(operation_.get() == 2, "the operation is completed once");
  }

  void complete(outcome result) {
    require(!winner_, "a wait has one winner");
    winner_ = result;
    operation_.increment();
    woken_.notify();
  }

  record record_;
  plain operation_;  // what the waiter prepares and the winner completes
  event woken_;
  std::optional<outcome> winner_;
};

// A canceller is not withdrawn from, and may come when the record is armed for a shielded wait.
class late_canceller final : public scenario {
 public:
  static constexpr unsigned threads = 2;

  void run(unsigned thread) override {
    if (thread == 0) {
      record_.arm(this);
      withdrew_ = record_.claim(outcome::retry);
      record_.arm(nullptr);
      require(record_.claim(delivered), "a shielded wait is not cancelled");
    } else {
      cancelled_ = record_.claim_cancelled(this);
    }
  }

  void verify() override {
    sometimes(cancelled_, "the first wait is cancelled");
    require(withdrew_ != cancelled_, "a wait has one winner");
    require(record_.result() == delivered, "the result stays the winner's");
  }

 private:
  record record_;
  bool withdrew_ = false;
  bool cancelled_ = false;
};

}  // namespace
}  // namespace interleavings

int main(int argc, char** argv) {
  using namespace interleavings;
  return run_checks(argc, argv,
                    {
                        check_of<one_winner>("one_winner", {4, 3}),
                        check_of<late_canceller>("late_canceller", {4, 3}),
                    });
}
