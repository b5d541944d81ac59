// What a scheduler counts.
#pragma once

#include <cstddef>
#include <cstdint>

namespace gmpsched {

// Read while the scheduler runs, so the fields may be a moment apart.
struct statistics {
  std::size_t procs = 0;
  std::size_t threads = 0;     // that run goroutines; the scheduler has two more of its own
  std::size_t goroutines = 0;  // started and not yet ended
  std::uint64_t spawned = 0;
  std::uint64_t steals = 0;
  std::uint64_t stolen = 0;     // goroutines that those steals moved
  std::uint64_t overflows = 0;  // pushes that a local queue refused
  std::uint64_t preemptions = 0;
  std::uint64_t handoffs = 0;  // Ps taken from blocked threads
};

}  // namespace gmpsched
