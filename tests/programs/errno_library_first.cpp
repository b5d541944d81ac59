// The library's header before the standard ones. See errno_library_last.cpp.
#include <gmpsched/gmpsched.hpp>

#include <unistd.h>

#include <cerrno>
#include <stdexcept>
#include <string>

#include "programs/moving_errno.hpp"

int test::wrong_reads_with_library_first(int mine) { return wrong_errno_reads(mine); }
