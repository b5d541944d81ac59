// What flows through the pipeline, and the CPU work that is done on it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <random>
#include <vector>

namespace pipeline {

inline constexpr std::size_t document_values = 4096;
inline constexpr std::size_t document_bytes = document_values * sizeof(std::uint32_t);

struct document {
  std::uint32_t id = 0;
  std::vector<std::uint32_t> values = std::vector<std::uint32_t>(document_values);
};

// What the origin holds under this id.
inline document original(std::uint32_t id) {
  document made{.id = id};
  std::minstd_rand random(id + 1);
  std::ranges::generate(made.values, [&] { return static_cast<std::uint32_t>(random()); });
  return made;
}

// It never yields. Preemption keeps it from holding up the goroutines that wait for sockets.
inline void transform(document& item) { std::ranges::sort(item.values); }

}  // namespace pipeline
