// Dead Gs, kept for reuse: a bounded cache on each P, and a pool behind them.
//
// Both are arrays, not lists. A G often dies on another core than it is reused on, and an array
// says what to prefetch.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <new>
#include <span>

#include "gmpsched/core/goroutine.hpp"
#include "gmpsched/core/spin_lock.hpp"
#include "gmpsched/os/mapped_array.hpp"
#include "gmpsched/os/prefetch.hpp"
#include "gmpsched/sched/arena.hpp"

namespace gmpsched::sched {

template <class Platform>
class goroutine_pool {
 public:
  // Fills the start of `out`, and returns how much. 0 if memory has run out.
  [[gnu::noinline]] std::size_t take(std::span<core::goroutine*> out) noexcept {
    const std::lock_guard lock(lock_);
    if (dead_count_ == 0) {
      return make(out);
    }
    const std::size_t count = std::min(out.size(), dead_count_);
    dead_count_ -= count;
    std::copy_n(&dead_[dead_count_], count, out.begin());
    return count;
  }

  [[gnu::noinline]] void give(std::span<core::goroutine* const> dead) noexcept {
    const std::lock_guard lock(lock_);
    std::copy(dead.begin(), dead.end(), &dead_[dead_count_]);
    dead_count_ += dead.size();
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
  // Room for their return is set aside now, so that give() cannot fail. It is untouched until then.
  std::size_t make(std::span<core::goroutine*> out) noexcept {
    if (dead_.size() < made_ + out.size()) {
      os::mapped_array<core::goroutine*> larger;
      if (!larger.reserve(made_ + out.size())) {
        return 0;
      }
      dead_.swap(larger);
    }
    const std::span<core::goroutine> fresh = arena_.carve(out.size());
    for (std::size_t i = 0; i < fresh.size(); ++i) {
      out[fresh.size() - 1 - i] = new (&fresh[i]) core::goroutine;  // used in the order of address
    }
    made_ += fresh.size();
    return fresh.size();
  }

  core::basic_spin_lock<Platform> lock_;
  os::mapped_array<core::goroutine*> dead_;
  std::size_t dead_count_ = 0;
  std::size_t made_ = 0;
  arena<core::goroutine> arena_;
};

template <class Platform>
class goroutine_cache {
 public:
  // Null if memory has run out.
  core::goroutine* take(goroutine_pool<Platform>& pool) noexcept {
    if (count_ == 0) [[unlikely]] {
      count_ = pool.take(std::span(dead_).first(batch));
      if (count_ == 0) {
        return nullptr;
      }
    }
    --count_;
    os::prefetch(dead_[count_ - std::min(count_, lookahead)], sizeof(core::goroutine));
    return dead_[count_];
  }

  void give(goroutine_pool<Platform>& pool, core::goroutine& g) noexcept {
    if (count_ == dead_.size()) [[unlikely]] {
      count_ -= batch;
      pool.give(std::span(dead_).last(batch));
    }
    dead_[count_++] = &g;
  }

 private:
  static constexpr std::size_t batch = 128;
  static constexpr std::size_t lookahead = 4;

  std::size_t count_ = 0;
  // Two batches, so that a count which hovers around the size of one does not reach the pool.
  std::array<core::goroutine*, 2 * batch> dead_{};
};

}  // namespace gmpsched::sched
