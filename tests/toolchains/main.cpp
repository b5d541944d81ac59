#include <cstdlib>

#include "workout.hpp"

int main() { return workout() ? EXIT_SUCCESS : EXIT_FAILURE; }
