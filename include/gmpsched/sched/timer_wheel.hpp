// A hierarchical timing wheel: adding and removing a timer take constant time and no allocation.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "gmpsched/os/clock.hpp"
#include "gmpsched/os/memory.hpp"
#include "gmpsched/os/prefetch.hpp"

namespace gmpsched::sched {

struct wheel_timer {
  os::nanos when = 0;
  wheel_timer* next = nullptr;
  wheel_timer** link = nullptr;  // what points at it; null while it is not in a wheel
  // The timers that followed it when it was added. Each is on another stack, and so a cache and TLB
  // miss, which these let a walk overlap. They may dangle, and are only prefetched.
  std::array<const wheel_timer*, 6> ahead{};
};

// Time is counted in ticks of 16 µs, written in base 64. A timer sits at the level of the highest
// digit in which its tick differs from the wheel's, in the slot that this digit names. So all of a
// level comes before all of the next, and a timer moves down only when the wheel enters its slot.
// Ticks only sort the timers: each fires by its exact time.
class timer_wheel {
 public:
  // No timer is due before this. It may be early, if the timer that set it has been removed.
  [[nodiscard]] os::nanos earliest() const noexcept { return earliest_; }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  void add(wheel_timer& timer) noexcept {
    const std::uint64_t tick = std::max(tick_of(timer.when), tick_);
    const std::size_t height = level_between(tick, tick_);
    level& into = levels_[height];
    const std::size_t index = digit(tick, height);
    slot& target = into.slots[index];
    target.earliest = target.first != nullptr ? std::min(target.earliest, timer.when) : timer.when;
    timer.next = std::exchange(target.first, &timer);
    timer.link = &target.first;
    if (timer.next != nullptr) {
      timer.next->link = &timer.next;
      timer.ahead[0] = timer.next;
      std::copy_n(timer.next->ahead.begin(), timer.ahead.size() - 1, timer.ahead.begin() + 1);
    }
    into.occupied |= bit(index);
    earliest_ = std::min(earliest_, timer.when);
    ++size_;
  }

  // Does nothing if it has fired.
  void remove(wheel_timer& timer) noexcept {
    if (timer.link == nullptr) {
      return;
    }
    if (timer.next != nullptr) {
      timer.next->link = timer.link;
    }
    *std::exchange(timer.link, nullptr) = timer.next;
    if (--size_ == 0) {
      earliest_ = os::never;
    }
  }

  // Removes each timer that is due and calls `fire` with it, in the order of their ticks.
  template <class Function>
  void expire(os::nanos now, Function&& fire) noexcept {
    const std::uint64_t target = std::max(tick_of(now), tick_);
    for (place first = first_place(); first.found() && first.start <= target;
         first = first_place()) {
      tick_ = first.start;
      wheel_timer* timer = take_slot(first);
      while (timer != nullptr) {
        wheel_timer& current = *std::exchange(timer, timer->next);
        os::prefetch(current.ahead.back(), sizeof(wheel_timer) + os::cache_line);
        current.link = nullptr;
        --size_;
        if (first.height == 0 && current.when <= now) {
          fire(current);
        } else {
          add(current);
        }
      }
      if (first.height == 0 && first.start == target) {
        break;  // what is left of this tick is not due yet
      }
    }
    tick_ = target;
    const place first = first_place();
    earliest_ = first.found() ? levels_[first.height].slots[first.index].earliest : os::never;
  }

 private:
  static constexpr unsigned tick_bits = 14;
  static constexpr unsigned digit_bits = 6;
  static constexpr std::size_t slots_in_level = std::size_t{1} << digit_bits;
  static constexpr std::size_t level_count = (63 - tick_bits + digit_bits - 1) / digit_bits;

  struct slot {
    wheel_timer* first = nullptr;
    os::nanos earliest = 0;
  };

  struct level {
    std::uint64_t occupied = 0;  // remove() leaves a slot's bit set
    std::array<slot, slots_in_level> slots;
  };

  struct place {
    std::size_t height = level_count;
    std::size_t index = 0;
    std::uint64_t start = 0;  // its first tick

    [[nodiscard]] bool found() const noexcept { return height < level_count; }
  };

  static std::uint64_t bit(std::size_t index) noexcept { return std::uint64_t{1} << index; }

  static std::uint64_t tick_of(os::nanos time) noexcept {
    return static_cast<std::uint64_t>(std::max<os::nanos>(time, 0)) >> tick_bits;
  }

  static std::size_t digit(std::uint64_t tick, std::size_t height) noexcept {
    return (tick >> (height * digit_bits)) % slots_in_level;
  }

  static std::size_t level_between(std::uint64_t one, std::uint64_t other) noexcept {
    return static_cast<std::size_t>(63 - std::countl_zero((one ^ other) | 1)) / digit_bits;
  }

  // The slot that holds the earliest timer.
  place first_place() noexcept {
    for (std::size_t height = 0; height < level_count; ++height) {
      level& current = levels_[height];
      while (current.occupied != 0) {
        const auto index = static_cast<std::size_t>(std::countr_zero(current.occupied));
        if (current.slots[index].first != nullptr) {
          const std::size_t shift = height * digit_bits;
          const std::uint64_t higher_digits = (tick_ >> shift) - digit(tick_, height);
          return {.height = height, .index = index, .start = (higher_digits + index) << shift};
        }
        current.occupied &= ~bit(index);
      }
    }
    return {};
  }

  wheel_timer* take_slot(const place& at) noexcept {
    return std::exchange(levels_[at.height].slots[at.index].first, nullptr);
  }

  std::array<level, level_count> levels_;
  std::uint64_t tick_ = 0;
  os::nanos earliest_ = os::never;
  std::size_t size_ = 0;
};

}  // namespace gmpsched::sched
