// The parts of Relacy that the checker uses. <relacy/relacy.hpp> would also redefine `new`,
// `delete`, `errno` and the memory orders.
#pragma once

#include <relacy/context.hpp>

#include <relacy/atomic.hpp>
#include <relacy/atomic_fence.hpp>
#include <relacy/context_base_impl.hpp>
#include <relacy/stdlib/condition_variable.hpp>
#include <relacy/stdlib/event.hpp>
#include <relacy/stdlib/mutex.hpp>
#include <relacy/stdlib/semaphore.hpp>
#include <relacy/var.hpp>
