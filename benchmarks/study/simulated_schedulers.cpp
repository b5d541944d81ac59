#include <gmpsched/sim.hpp>

#include "schedulers.hpp"

namespace study {

schedulers simulated_schedulers() { return instantiate<gmp::sim::scheduler>(); }

}  // namespace study
