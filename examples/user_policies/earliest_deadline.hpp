// A queue policy: earliest deadline first.
#pragma once

#include <gmpsched/policy/queue/concept.hpp>

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

namespace user_policies {

// A goroutine's `hint` is its deadline, in nanoseconds on `gmp::clock`. One without a hint has 0,
// and so goes first. A thief gets the most urgent too, since it can run that one at once.
class earliest_deadline {
 public:
  using axis = gmpsched::queue::axis;
  static constexpr std::string_view name = "earliest_deadline";
  static constexpr std::size_t capacity = 1024;

  earliest_deadline() { heap_.reserve(capacity); }  // the only time that it may allocate

  bool push(gmpsched::runnable g) {
    if (heap_.size() == capacity) {
      return false;
    }
    heap_.push_back(g);
    std::ranges::push_heap(heap_, later);
    return true;
  }

  gmpsched::runnable pop() {
    std::ranges::pop_heap(heap_, later);
    const gmpsched::runnable g = heap_.back();
    heap_.pop_back();
    return g;
  }

  [[nodiscard]] std::size_t size() const { return heap_.size(); }

 private:
  static bool later(gmpsched::runnable a, gmpsched::runnable b) {
    return std::pair(a.hint(), a.id()) > std::pair(b.hint(), b.id());
  }

  std::vector<gmpsched::runnable> heap_;
};

}  // namespace user_policies
