cmake_minimum_required(VERSION 3.19)
project(consumer CXX)

foreach(unsuitable 0.0.1 999 0.0.1...<${VERSION})
  find_package(gmpsched ${unsuitable} QUIET)
  if(gmpsched_FOUND)
    message(FATAL_ERROR "${gmpsched_VERSION} was accepted as ${unsuitable}")
  endif()
endforeach()
find_package(gmpsched ${VERSION} REQUIRED)
find_package(gmpsched ${VERSION} EXACT REQUIRED)
find_package(gmpsched 0.0.1...${VERSION} REQUIRED)

# No standard is set here: the target has to bring C++20.
add_executable(app app.cpp)
target_link_libraries(app PRIVATE gmpsched::gmpsched)
