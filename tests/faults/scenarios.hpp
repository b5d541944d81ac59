// Short uses of the library, which between them reach the places where it asks for a resource.
#pragma once

#include <chrono>
#include <span>
#include <string_view>

namespace gmpsched {
struct options;
}

namespace faults {

struct scenario {
  std::string_view name;
  void (*body)(const gmpsched::options&);
  // While a socket or a long timer may yet wake a goroutine, the library does not give up on one
  // that has no stack. It prints the cause and keeps trying, so that shortage has to end.
  bool outwaits_shortage = false;

  // Makes a scheduler, and either does all of the work or throws.
  void play(std::chrono::nanoseconds shutdown_grace) const;
};

std::span<const scenario> scenarios();

// Goroutines that were started and have not destroyed what they captured.
long goroutines_left();

// Ends the process unless the claim holds.
void require(bool holds, const char* claim);

}  // namespace faults
