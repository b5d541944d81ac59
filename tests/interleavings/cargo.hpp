// Goroutines that must each be taken exactly once, with all that was written before their push.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "checker.hpp"
#include "gmpsched/core/goroutine.hpp"

namespace interleavings {

class cargo {
 public:
  // Ids count up from 0.
  gmpsched::core::goroutine& make() {
    gmpsched::core::goroutine& g = goroutines_.at(made_);
    g.id = made_;
    contents_[made_++].set(1);
    return g;
  }

  void take(const gmpsched::core::goroutine* g, site where = site::current()) {
    require(g != nullptr, "what is taken is a goroutine", where);
    require(!taken_[g->id], "no goroutine is taken twice", where);
    taken_[g->id] = true;
    contents_[g->id].increment(where);
  }

  void require_all_taken(site where = site::current()) const {
    const auto taken = static_cast<std::size_t>(std::ranges::count(taken_, true));
    require(made_ > 0 && taken == made_, "no goroutine is left behind", where);
  }

 private:
  static constexpr std::size_t most = 8;

  std::array<gmpsched::core::goroutine, most> goroutines_{};
  std::array<plain, most> contents_;
  std::array<bool, most> taken_{};
  std::size_t made_ = 0;
};

}  // namespace interleavings
