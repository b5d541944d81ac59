// Precompiled for the suite, where parsing these would be a third of the build.
#include "support/harness.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <numeric>
#include <set>
#include <shared_mutex>
#include <sstream>
