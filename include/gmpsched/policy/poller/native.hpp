// The best poller that the system has.
#pragma once

#include "gmpsched/policy/poller/kqueue.hpp"

#if defined(__linux__)
#include "gmpsched/policy/poller/epoll.hpp"
#elif !__has_include(<sys/event.h>)
#include "gmpsched/policy/poller/poll.hpp"
#endif

namespace gmpsched::poller {

#if defined(__linux__)
using native = epoll;
#elif __has_include(<sys/event.h>)
using native = kqueue;
#else
using native = poll;
#endif

}  // namespace gmpsched::poller
