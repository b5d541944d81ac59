// The type-free heart of `select`: completing exactly one of several operations.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <utility>

#include "gmpsched/sync/channel_base.hpp"

namespace gmpsched::detail {

struct operation {
  enum class kind : std::uint8_t { channel, timeout, deadline, fallback, cancel };

  kind is = kind::channel;
  direction way = direction::receive;
  channel_base* channel = nullptr;  // null for a nil channel
  status (*attempt)(channel_base&, core::library_call&, void* data) noexcept = nullptr;
  void* data = nullptr;
  os::nanos time = 0;  // a timeout's length, or a deadline
};

// What one case needs only while the select runs.
struct operation_scratch {
  std::size_t order;  // a permutation of the cases
  union {
    channel_waiter entry;  // made only if the select has to wait
  };

  operation_scratch() noexcept {}  // NOLINT(modernize-use-equals-default): the union
};

struct choice {
  std::size_t index;
  status result;
};

class chooser {
 public:
  chooser(std::span<const operation> operations, std::span<operation_scratch> scratch) noexcept
      : operations_(operations), scratch_(scratch) {
    for (std::size_t i = 0; i < scratch_.size(); ++i) {
      scratch_[i].order = i;
    }
  }

  choice choose() noexcept {
    const choice ready = try_each();
    return ready.result != status::would_wait ? ready : choose_slowly();
  }

 private:
  static constexpr std::size_t none = static_cast<std::size_t>(-1);
  static constexpr choice no_choice{.index = none, .result = status::would_wait};

  // In a random order, drawn as far as it is needed, so that each ready case is equally likely.
  choice try_each() noexcept {
    const std::size_t count = operations_.size();
    for (std::size_t tried = 0; tried < count; ++tried) {
      std::swap(scratch_[tried].order, scratch_[tried + call_.random_below(count - tried)].order);
      const std::size_t index = scratch_[tried].order;
      const status result = attempt(operations_[index]);
      if (result != status::would_wait) {
        return {.index = index, .result = result};
      }
    }
    return no_choice;
  }

  status attempt(const operation& op) noexcept {
    if (op.channel != nullptr && op.channel->worth_trying(op.way)) {
      return op.attempt(*op.channel, call_, op.data);
    }
    const bool cancelled =
        op.is == operation::kind::cancel && core::cancel_requested(call_.on_worker());
    return cancelled ? status::done : status::would_wait;
  }

  [[gnu::noinline]] choice choose_slowly() noexcept {
    if (const std::size_t fallback = find(operation::kind::fallback); fallback != none) {
      return {.index = fallback, .result = status::done};
    }
    start_timeouts();
    for (bool overdue = deadline_ <= start_; !overdue;) {
      choice made = wait_for_any();
      if (made.result == status::would_wait) {
        made = try_each();
      }
      if (made.result != status::would_wait) {
        return made;
      }
      overdue = deadline_ != os::never && deadline_ <= call_.now();
    }
    return {.index = timeout_, .result = status::done};
  }

  [[nodiscard]] std::size_t find(operation::kind wanted) const noexcept {
    for (std::size_t i = 0; i < operations_.size(); ++i) {
      if (operations_[i].is == wanted) {
        return i;
      }
    }
    return none;
  }

  void start_timeouts() noexcept {
    for (std::size_t i = 0; i < operations_.size(); ++i) {
      const operation& op = operations_[i];
      if (op.is == operation::kind::timeout || op.is == operation::kind::deadline) {
        start_ = start_ == 0 ? call_.now() : start_;
        const os::nanos due =
            op.is == operation::kind::timeout ? os::later_by(start_, op.time) : op.time;
        if (due < deadline_) {
          deadline_ = due;
          timeout_ = i;
        }
      }
    }
  }

  // Joins the channels' queues one at a time, so no two locks are ever held. Completing a case now
  // would mean winning two waits at once, so if one has become ready it withdraws and starts again.
  choice wait_for_any() noexcept {
    core::pending_wait wait(call_, "select", core::cancellable::yes);
    os::nanos until = deadline_;
    std::size_t joined = 0;
    while (joined < operations_.size() && join(joined, wait, until)) {
      ++joined;
    }
    const core::outcome result =
        joined == operations_.size() ? wait.park(until) : wait.withdraw(core::outcome::retry);
    const std::size_t winner = core::is_signalled(result) ? core::case_index(result) : none;
    for (std::size_t i = 0; i < joined; ++i) {
      if (const operation& op = operations_[i]; op.channel != nullptr && i != winner) {
        op.channel->leave(call_.on_worker(), op.way, scratch_[i].entry);
      }
    }
    if (winner != none) {
      return {.index = winner,
              .result = scratch_[winner].entry.refused ? status::closed : status::done};
    }
    if (result == core::outcome::cancelled) {
      const std::size_t handler = find(operation::kind::cancel);
      return {.index = handler, .result = handler != none ? status::done : status::cancelled};
    }
    return no_choice;
  }

  // Returns false if the case is ready.
  bool join(std::size_t index, const core::pending_wait& wait, os::nanos& until) noexcept {
    const operation& op = operations_[index];
    if (op.channel == nullptr) {
      return true;
    }
    const std::lock_guard lock(op.channel->lock());
    if (op.channel->is_ready(op.way, wait.self())) {
      return false;
    }
    channel_waiter& entry = *new (&scratch_[index].entry) channel_waiter;
    entry.data = op.data;
    entry.index = index;
    until = std::min(until, op.channel->join(call_, op.way, entry, wait, waiting_since_));
    return true;
  }

  core::library_call call_{core::mobility::may_move};
  std::span<const operation> operations_;
  std::span<operation_scratch> scratch_;
  os::nanos waiting_since_ = 0;
  os::nanos start_ = 0;
  os::nanos deadline_ = os::never;
  std::size_t timeout_ = none;
};

}  // namespace gmpsched::detail
