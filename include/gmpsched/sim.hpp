// Deterministic simulation.
#pragma once

#include "gmpsched/gmpsched.hpp"
#include "gmpsched/sim/explore.hpp"
#include "gmpsched/sim/scheduler.hpp"
#include "gmpsched/sim/work.hpp"
