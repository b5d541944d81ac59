#include "schedulers.hpp"

namespace study {

schedulers real_schedulers() { return instantiate<gmp::scheduler>(); }

gmp::lab::variant real_scheduler_with_poll() {
  return gmp::lab::variant_of<gmp::scheduler<gmp::poller::poll>>();
}

}  // namespace study
