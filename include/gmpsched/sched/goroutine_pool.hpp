// Dead Gs, kept for reuse: a bounded cache on each P, and a pool behind them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <new>
#include <span>
#include <utility>

#include "gmpsched/core/goroutine.hpp"
#include "gmpsched/core/spin_lock.hpp"
#include "gmpsched/sched/arena.hpp"

namespace gmpsched::sched {

inline constexpr std::size_t goroutine_batch = 64;

// Batches go in and out whole, so that the lock is never held over a walk through cold memory.
template <class Platform>
class goroutine_pool {
 public:
  // Empty if memory has run out.
  [[gnu::noinline]] core::goroutine_chain take_batch() noexcept {
    const std::lock_guard lock(lock_);
    if (batches_ != nullptr) {
      return std::exchange(batches_, batches_->older)->goroutines;
    }
    core::goroutine_chain batch;
    for (core::goroutine& room : arena_.carve(goroutine_batch)) {
      batch.push_back(*new (&room) core::goroutine);
    }
    return batch;
  }

  [[gnu::noinline]] void give_batch(core::goroutine_chain batch) noexcept {
    const std::lock_guard lock(lock_);
    batches_ = new (batch.front()->closure.data()) stored_batch{batch, batches_};
  }

  // For a thread without a P. Null if memory has run out.
  core::goroutine* take_one() noexcept {
    core::goroutine_chain batch = take_batch();
    core::goroutine* const g = batch.pop_front();
    if (!batch.empty()) {
      give_batch(batch);
    }
    return g;
  }

  // Gives a G its id from a thread without a P, which a freeze does not hold back.
  void enrol(core::goroutine& g, std::uint64_t id) noexcept {
    const std::lock_guard lock(lock_);
    g.id = id;
  }

  // Every G that has been spawned and has not ended. Only while the scheduler is frozen.
  template <class Visitor>
  void for_each_live(Visitor&& visit) {
    const std::lock_guard lock(lock_);
    arena_.for_each([&](core::goroutine& g) {
      if (g.id != 0) {
        visit(g);
      }
    });
  }

  [[nodiscard]] const arena<core::goroutine>& all() const noexcept { return arena_; }

 private:
  // Lives in the unused closure of the batch's first G.
  struct stored_batch {
    core::goroutine_chain goroutines;
    stored_batch* older;
  };
  static_assert(sizeof(stored_batch) <= core::goroutine::closure_size);

  core::basic_spin_lock<Platform> lock_;
  stored_batch* batches_ = nullptr;
  arena<core::goroutine> arena_;
};

// Two batches, so that a count which hovers around the size of one does not reach the pool.
template <class Platform>
class goroutine_cache {
 public:
  // Null if memory has run out.
  core::goroutine* take(goroutine_pool<Platform>& pool) noexcept {
    if (current_.empty()) [[unlikely]] {
      current_ = full_.empty() ? pool.take_batch() : full_.take_all();
    }
    return current_.pop_front();
  }

  void give(goroutine_pool<Platform>& pool, core::goroutine& g) noexcept {
    if (current_.size() >= goroutine_batch) [[unlikely]] {
      if (!full_.empty()) {
        pool.give_batch(full_);
      }
      full_ = current_.take_all();
    }
    current_.push_front(g);
  }

 private:
  core::goroutine_chain current_;
  core::goroutine_chain full_;
};

}  // namespace gmpsched::sched
