#pragma once

#include <gmpsched/gmpsched.hpp>

namespace test {

// Starts a goroutine on the caller's scheduler, which sleeps and then sends its own id.
[[gnu::visibility("default")]] gmpsched::receiver<unsigned long long> id_of_new_goroutine();

}  // namespace test
