// The questions that the study answers, each as one table of runs.
#pragma once

#include <gmpsched/lab/compare.hpp>

#include <span>
#include <string_view>

#include "schedulers.hpp"

namespace study {

struct setting {
  bool simulated;
  bool quick;  // too few and too small to mean anything, for checking that it all works
  study::schedulers schedulers;
  gmp::lab::plan plan;  // each question fills in `procs`
};

struct question {
  std::string_view name;
  // No rows if it cannot be asked in that setting.
  gmp::lab::results (*answer)(const setting&);
};

std::span<const question> questions();

}  // namespace study
