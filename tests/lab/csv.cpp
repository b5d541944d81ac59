// The lab's CSV.
#include <gmpsched/lab/results.hpp>

#include "support/catch.hpp"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <iomanip>
#include <limits>
#include <map>
#include <sstream>
#include <string>
#include <vector>

namespace lab = gmpsched::lab;
using namespace std::chrono_literals;

namespace {

// Cells keep their quotes.
std::vector<std::string> split(const std::string& line) {
  std::vector<std::string> cells(1);
  bool quoted = false;
  for (const char c : line) {
    quoted = quoted != (c == '"');
    if (c == ',' && !quoted) {
      cells.emplace_back();
    } else {
      cells.back() += c;
    }
  }
  return cells;
}

using record = std::map<std::string, std::string>;

std::vector<record> write_and_read(const std::vector<lab::row>& rows) {
  std::stringstream text;
  text << std::hex << std::setw(2000);  // the stream's state must not matter
  lab::results{.environment = {}, .rows = rows}.write_csv(text);
  std::string line;
  std::getline(text, line);
  const std::vector<std::string> header = split(line);
  std::vector<record> records;
  while (std::getline(text, line)) {
    const std::vector<std::string> cells = split(line);
    REQUIRE(cells.size() == header.size());
    record& named = records.emplace_back();
    for (std::size_t i = 0; i < cells.size(); ++i) {
      REQUIRE(named.emplace(header[i], cells[i]).second);
    }
  }
  REQUIRE(records.size() == rows.size());
  return records;
}

}  // namespace

TEST_CASE("every statistic has a column, whatever the number of Ps", "[lab]") {
  lab::row run;
  run.procs = 12;
  run.time.elapsed = 1500us;
  run.stats.steals = 255;
  run.stats.busy = {1s, 250ms};
  run.stats.runnable_wait.counts[2] = 3;
  const record cells = write_and_read({run, {}})[0];
  run.stats.visit([&](const gmpsched::statistic& field, const auto& /*value*/) {
    INFO(field.name);
    CHECK(
        std::ranges::any_of(cells, [&](auto& cell) { return cell.first.starts_with(field.name); }));
  });
  CHECK(cells.at("procs") == "12");
  CHECK(cells.at("seconds") == "0.0015");
  CHECK(cells.at("steals") == "255");
  CHECK(cells.at("busy_sum_seconds") == "1.25");
  CHECK(cells.at("busy_max_seconds") == "1");
  CHECK(cells.at("runnable_wait_count") == "3");
  CHECK(cells.at("runnable_wait_p99_seconds") == "0.000001024");
  CHECK(cells.at("machine").size() > 2);
  CHECK(cells.at("compiler").size() > 2);
}

TEST_CASE("a measure that a row lacks, or that is no number, is an empty cell", "[lab]") {
  std::vector<lab::row> rows(2);
  rows[0].measures = {{"a", -0.25}, {"b", std::numeric_limits<double>::quiet_NaN()}};
  rows[1].measures = {{"c", 3}};
  const std::vector<record> records = write_and_read(rows);
  CHECK(records[0].at("a") == "-0.25");
  CHECK(records[0].at("b").empty());
  CHECK(records[0].at("c").empty());
  CHECK(records[1].at("a").empty());
  CHECK(records[1].at("c") == "3");
}

TEST_CASE("users' text stays text, in one cell on one line", "[lab]") {
  const std::map<std::string, std::string> spellings{{"a,b \"c\"", R"("a,b ""c""")"},
                                                     {"=1+1", R"("'=1+1")"},
                                                     {"+1", R"("'+1")"},
                                                     {"-1", R"("'-1")"},
                                                     {"@SUM(A1)", R"-("'@SUM(A1)")-"},
                                                     {"  =1", R"("'  =1")"},
                                                     {"\t=1", R"("\u0009=1")"},
                                                     {"a\r\n=1", R"("a\u000d\n=1")"},
                                                     {"\x1b[2J", R"("\u001b[2J")"},
                                                     {"\xff\\\"", R"("\xff\\""")"},
                                                     {"µs-1", "\"µs-1\""}};
  for (const auto& [text, cell] : spellings) {
    lab::row run;
    run.workload = run.variant = run.policies.steal = text;
    run.measures = {{text, 1}};
    const record cells = write_and_read({run})[0];
    CHECK(cells.at("workload") == cell);
    CHECK(cells.at("variant") == cell);
    CHECK(cells.at("steal") == cell);
    CHECK(cells.contains(cell));
  }
}
