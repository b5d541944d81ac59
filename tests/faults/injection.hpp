// Makes this process run out of a resource at a chosen request.
#pragma once

#include <cstdint>

namespace faults {

enum class resource : std::uint8_t { heap, mapping, thread };

struct fault {
  resource scarce;
  long point;   // how many requests are granted first
  long length;  // how many are then refused
};

// Call it while there is one thread.
void inject(const fault& planned);

// Grants every request from now on. Returns whether any was refused.
bool lift();

}  // namespace faults
