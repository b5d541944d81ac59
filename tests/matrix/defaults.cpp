// The default scheduler, which unlike the other combinations is built with the project's own flags.
#include "support/any_scheduler.hpp"

namespace test {
namespace {

[[maybe_unused]] const bool added =
    add_combination<gmp::scheduler<>>("ring", "half", "signal", NATIVE_POLLER);

}  // namespace
}  // namespace test
