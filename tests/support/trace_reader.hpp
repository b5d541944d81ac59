// Reads a trace back with a real JSON parser.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace test {

struct json_event {
  std::string phase{};
  std::string name{};
  std::string track{};  // as in "P0"
  std::string id{};     // of an arrow or a region
  std::int64_t start = 0;
  std::int64_t end = 0;                           // both in nanoseconds
  std::map<std::string, std::int64_t> numbers{};  // from "args"
  std::string site{};
};

struct json_trace {
  // Those of this phase, in the file's order. An empty name stands for any.
  [[nodiscard]] std::vector<json_event> all(std::string_view phase,
                                            std::string_view name = {}) const;

  std::vector<std::string> tracks;
  std::vector<json_event> events;
  std::int64_t dropped = 0;
};

// Throws unless it is JSON in UTF-8. EXPECTs what a viewer needs: a track's slices do not overlap,
// each arrow runs forwards from a mark to the start of a slice, and regions nest.
json_trace read_trace(const std::string& text);

}  // namespace test
