// Ordering and summarising samples.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "gmpsched/core/random.hpp"

namespace gmpsched::lab {

// Not a number if there are no samples.
[[nodiscard]] inline double mean(std::span<const double> samples) noexcept {
  if (samples.empty()) {
    return std::numeric_limits<double>::quiet_NaN();
  }
  return std::accumulate(samples.begin(), samples.end(), 0.0) / static_cast<double>(samples.size());
}

// The least sample that this fraction of them do not exceed. Not a number if there are none.
[[nodiscard]] inline double quantile(std::vector<double> samples, double fraction) {
  if (samples.empty() || std::isnan(fraction)) {
    return std::numeric_limits<double>::quiet_NaN();
  }
  const auto count = static_cast<double>(samples.size());
  const auto rank =
      static_cast<std::ptrdiff_t>(std::clamp(std::ceil(fraction * count), 1.0, count));
  const auto chosen = samples.begin() + (rank - 1);
  std::ranges::nth_element(samples, chosen);
  return *chosen;
}

namespace detail {

// Unlike std::shuffle, it gives one order for one seed with every standard library.
template <class T>
void shuffle(std::vector<T>& items, core::random_source& random) {
  for (std::size_t left = items.size(); left > 1; --left) {
    std::swap(items[left - 1], items[random.below(left)]);
  }
}

}  // namespace detail
}  // namespace gmpsched::lab
