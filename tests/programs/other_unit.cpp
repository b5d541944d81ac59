// Linked to two_units.cpp directly, and as a shared library with hidden visibility.
#include "programs/other_unit.hpp"

#include <chrono>

gmpsched::receiver<unsigned long long> test::id_of_new_goroutine() {
  const gmpsched::chan<unsigned long long> result;
  gmpsched::go([result] {
    gmpsched::sleep_for(std::chrono::microseconds(100));
    result.send(gmpsched::id());
  });
  return result;
}
