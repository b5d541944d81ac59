// What a comparison found.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <ostream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "gmpsched/lab/csv.hpp"
#include "gmpsched/lab/environment.hpp"
#include "gmpsched/lab/trial.hpp"
#include "gmpsched/lab/variant.hpp"

namespace gmpsched::lab {

// One run.
struct row {
  [[nodiscard]] std::optional<double> measured(std::string_view name) const {
    const auto found = std::ranges::find(measures, name, &measure::name);
    return found != measures.end() ? std::optional(found->value) : std::nullopt;
  }

  std::string workload;
  std::string variant;
  policy_names policies;
  bool simulated = false;
  std::size_t procs = 0;
  std::size_t repeat = 0;
  std::size_t order = 0;  // how many runs came before it
  std::uint64_t seed = 0;
  timing time;
  statistics stats;  // once the workload has returned
  lab::measures measures;
};

namespace detail {

// A visitor for statistics::visit. The columns must not depend on the number of Ps, so a value for
// each P becomes a sum and a maximum.
class statistics_columns {
 public:
  explicit statistics_columns(csv_table& table) noexcept : table_(table) {}

  void operator()(const statistic& field, std::uint64_t value) {
    if (field.name != "procs") {  // the row has the number that it started with
      set(field, "", value);
    }
  }

  template <class Value>
  void operator()(const statistic& field, const std::vector<Value>& values) {
    set(field, "_sum", std::accumulate(values.begin(), values.end(), Value{}));
    set(field, "_max", values.empty() ? Value{} : std::ranges::max(values));
  }

  void operator()(const statistic& field, const histogram& values) {
    set(field, "_count", values.count());
    set(field, "_sum", values.sum);
    set(field, "_p50", values.quantile(0.5));
    set(field, "_p99", values.quantile(0.99));
  }

 private:
  void set(const statistic& field, std::string_view suffix, std::uint64_t value) {
    table_.set(std::string(field.name).append(suffix), value);
  }

  void set(const statistic& field, std::string_view suffix, std::chrono::nanoseconds value) {
    table_.set(std::string(field.name).append(suffix).append("_seconds"), value);
  }

  csv_table& table_;
};

inline void add_row(csv_table& table, const row& run, const environment& where) {
  table.begin_row();
  table.set("workload", run.workload);
  table.set("variant", run.variant);
  table.set("queue", run.policies.queue);
  table.set("steal", run.policies.steal);
  table.set("preempt", run.policies.preempt);
  table.set("poller", run.policies.poller);
  table.set("platform", run.simulated ? "simulated" : "real");
  table.set("procs", std::uint64_t{run.procs});
  table.set("repeat", std::uint64_t{run.repeat});
  table.set("order", std::uint64_t{run.order});
  table.set("seed", run.seed);
  table.set("seconds", run.time.elapsed);
  table.set("cpu_seconds", run.time.cpu);
  run.stats.visit(statistics_columns(table));
  table.set("machine", where.machine);
  table.set("cores", std::uint64_t{where.cores});
  table.set("compiler", where.compiler);
  for (const measure& extra : run.measures) {
    table.set(extra.name, extra.value);
  }
}

// A measure must not take the place of another cell.
inline void check_measures(const measures& extras, const environment& where) {
  csv_table table;
  add_row(table, {}, where);
  for (const measure& extra : extras) {
    if (std::ranges::count(table.columns(), extra.name) > 0) {
      throw std::invalid_argument("gmpsched: there is already a column named " + cell(extra.name));
    }
    table.set(extra.name, extra.value);
  }
}

}  // namespace detail

struct results {
  // A header and a line for each row, or nothing if there are no rows.
  void write_csv(std::ostream& out) const {
    detail::csv_table table;
    for (const row& run : rows) {
      detail::add_row(table, run, environment);
    }
    if (!rows.empty()) {
      table.write(out);
    }
  }

  lab::environment environment;
  std::vector<row> rows;  // by repeat, then workload, variant and procs
};

}  // namespace gmpsched::lab
