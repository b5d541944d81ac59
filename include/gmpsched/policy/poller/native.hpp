// The best poller that the system has.
#pragma once

#include "gmpsched/policy/poller/epoll.hpp"

namespace gmpsched::poller {

using native = epoll;

}  // namespace gmpsched::poller
