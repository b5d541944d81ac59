// The waiters of one channel, lock or socket, oldest first.
#pragma once

#include <cstddef>
#include <mutex>

#include "gmpsched/core/list.hpp"
#include "gmpsched/core/spin_lock.hpp"
#include "gmpsched/core/wait.hpp"

namespace gmpsched::core {

// One place in a queue. It lives on the waiter's stack, and a select has one for each case.
struct waiter : list_links<waiter> {
  actor* who = nullptr;
  void* data = nullptr;   // what the waiter and its waker exchange
  std::size_t index = 0;  // of the case in a select
  bool queued = false;
  bool refused = false;  // the waker's answer: the channel was closed
};

// Guarded by its owner's lock, except that anyone may ask whether it is empty.
class wait_queue {
 public:
  [[nodiscard]] bool empty() const noexcept { return waiters_.empty(); }
  [[nodiscard]] waiter* front() const noexcept { return waiters_.front(); }
  [[nodiscard]] waiter* back() const noexcept { return waiters_.back(); }

  // Before `successor`, or at the back if that is null.
  void insert(waiter& entry, waiter* successor, const pending_wait& wait) noexcept {
    entry.who = &wait.self();
    entry.queued = true;
    waiters_.insert(entry, successor);
  }

  void push_back(waiter& entry, const pending_wait& wait) noexcept { insert(entry, nullptr, wait); }
  void push_front(waiter& entry, const pending_wait& wait) noexcept {
    insert(entry, front(), wait);
  }

  void remove(waiter& entry) noexcept {
    if (entry.queued) {
      entry.queued = false;
      waiters_.remove(entry);
    }
  }

  // Removes the entry, and returns whether the caller won its wait and so must wake it.
  bool claim(waiter& entry) noexcept {
    remove(entry);
    return entry.who->record.claim(signalled_case(entry.index));
  }

  // The oldest waiter whose wait could be won, or null.
  waiter* claim_one() noexcept {
    while (waiter* const entry = front()) {
      if (claim(*entry)) {
        return entry;
      }
    }
    return nullptr;
  }

  wake_list claim_all() noexcept {
    wake_list woken;
    while (waiter* const entry = claim_one()) {
      woken.push_back(*entry->who);
    }
    return woken;
  }

  // Whether someone other than `self` is still waiting.
  [[nodiscard]] bool has_other_than(const actor& self) const noexcept {
    for (const waiter* entry = front(); entry != nullptr; entry = entry->next) {
      if (entry->who != &self && entry->who->record.armed()) {
        return true;
      }
    }
    return false;
  }

  // Parks a waiter that is in the queue, with `lock` released, and leaves it out of the queue. If
  // it was signalled, the queue is not touched again: its owner may be gone.
  outcome park(waiter& entry, pending_wait& wait, spin_lock& lock, os::nanos deadline) noexcept {
    const outcome result = wait.park(deadline);
    if (!is_signalled(result)) {
      const std::lock_guard relocked(lock);
      remove(entry);
    }
    return result;
  }

  // A whole wait. Called with `lock` held, and returns with it released.
  outcome wait(library_call& call, spin_lock& lock, waiter& entry, const char* reason,
               cancellable kind, os::nanos deadline = os::never) noexcept {
    pending_wait pending(call, reason, kind);
    push_back(entry, pending);
    lock.unlock();
    return park(entry, pending, lock, deadline);
  }

 private:
  counted_list<waiter, os::platform> waiters_;
};

}  // namespace gmpsched::core
