// The library's version. The build reads it from here, for the packages.
#pragma once

// Macros, so that `#if` can test them.
// NOLINTBEGIN(*-macro-usage, *-macro-to-enum)
#define GMPSCHED_VERSION_MAJOR 0
#define GMPSCHED_VERSION_MINOR 1
#define GMPSCHED_VERSION_PATCH 0

// 1.2.3 is 10203.
#define GMPSCHED_VERSION \
  ((GMPSCHED_VERSION_MAJOR * 10000) + (GMPSCHED_VERSION_MINOR * 100) + GMPSCHED_VERSION_PATCH)
// NOLINTEND(*-macro-usage, *-macro-to-enum)
