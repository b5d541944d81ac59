#include "support/trace_reader.hpp"

#include "support/expect.hpp"

#include <nlohmann/json.hpp>

#include <cmath>
#include <set>
#include <utility>

namespace test {
namespace {

std::int64_t nanoseconds(const nlohmann::json& event, const char* field) {
  return std::llround(event.value(field, 0.0) * 1000);
}

json_event read_event(const nlohmann::json& source, const std::string& track) {
  json_event event{.phase = source.at("ph"), .name = source.at("name"), .track = track};
  EXPECT(source.contains("ts") && source.contains("pid"));
  event.start = nanoseconds(source, "ts");
  event.end = event.start + nanoseconds(source, "dur");
  for (const char* field : {"id", "id2"}) {
    if (source.contains(field)) {
      event.id = source.at(field).dump();
    }
  }
  const nlohmann::json arguments = source.value("args", nlohmann::json::object());
  for (const auto& argument : arguments.items()) {
    if (argument.key() == "site") {
      event.site = argument.value();
    } else if (argument.value().is_number()) {
      event.numbers[argument.key()] = argument.value();
    }
  }
  return event;
}

void check_slices(const json_trace& trace) {
  std::map<std::string, std::int64_t> busy_until;
  for (const json_event& slice : trace.all("X")) {
    EXPECT_LE(std::exchange(busy_until[slice.track], slice.end), slice.start);
  }
}

void check_arrows(const json_trace& trace) {
  const auto places_of = [&](std::string_view phase) {
    std::set<std::pair<std::string, std::int64_t>> places;
    for (const json_event& event : trace.all(phase)) {
      places.emplace(event.track, event.start);
    }
    return places;
  };
  const auto marks = places_of("i");
  const auto slices = places_of("X");
  std::map<std::string, std::int64_t> tails;
  for (const json_event& tail : trace.all("s")) {
    EXPECT(marks.contains({tail.track, tail.start}));
    EXPECT(tails.emplace(tail.id, tail.start).second);
  }
  for (const json_event& head : trace.all("f")) {
    EXPECT(slices.contains({head.track, head.start}));
    EXPECT_LE(tails.at(head.id), head.start);
    tails.erase(head.id);
  }
  EXPECT(tails.empty());
}

void check_regions(const json_trace& trace) {
  std::map<std::string, std::vector<const json_event*>> open;
  for (const json_event& event : trace.events) {
    if (event.phase == "b") {
      open[event.id].push_back(&event);
    } else if (event.phase == "e" && EXPECT(!open[event.id].empty())) {
      EXPECT_EQ(open[event.id].back()->name, event.name);
      EXPECT_LE(open[event.id].back()->start, event.start);
      open[event.id].pop_back();
    }
  }
  for (const auto& [id, regions] : open) {
    EXPECT(regions.empty());
  }
}

}  // namespace

std::vector<json_event> json_trace::all(std::string_view phase, std::string_view name) const {
  std::vector<json_event> found;
  for (const json_event& event : events) {
    if (event.phase == phase && (name.empty() || event.name == name)) {
      found.push_back(event);
    }
  }
  return found;
}

json_trace read_trace(const std::string& text) {
  const nlohmann::json document = nlohmann::json::parse(text);
  json_trace trace;
  trace.dropped = document.at("otherData").at("dropped");
  std::map<int, std::string> track_of;
  for (const nlohmann::json& event : document.at("traceEvents")) {
    if (event.at("ph") != "M") {
      trace.events.push_back(read_event(event, track_of.at(event.at("tid"))));
    } else if (event.at("name") == "thread_name") {
      trace.tracks.push_back(event.at("args").at("name"));
      track_of[event.at("tid")] = trace.tracks.back();
    }
  }
  check_slices(trace);
  check_arrows(trace);
  check_regions(trace);
  return trace;
}

}  // namespace test
