// Comparing policies, on real cores and in simulation.
#pragma once

#include "gmpsched/lab/compare.hpp"
#include "gmpsched/lab/requests.hpp"
#include "gmpsched/lab/workloads.hpp"
#include "gmpsched/sim.hpp"
