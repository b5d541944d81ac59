// Workloads that each measure one mechanism, for the questions that the standard ones do not reach.
#pragma once

#include <gmpsched/lab/trial.hpp>

#include <chrono>
#include <cstddef>

namespace study {

// One goroutine computes without pause, and now and then wakes another, which an idle P must fetch.
struct wake_ups {
  gmpsched::lab::measures operator()(gmpsched::lab::trial& current) const;

  std::size_t count;
  std::chrono::nanoseconds mean_gap;
};

// One connection carries a byte back and forth, while the readers of all the others wait.
struct round_trips {
  gmpsched::lab::measures operator()(gmpsched::lab::trial& current) const;

  std::size_t count;
  std::size_t connections;
};

// Raises the limit on descriptors as far as it goes, and returns how many connections it allows.
std::size_t make_room_for_connections();

}  // namespace study
