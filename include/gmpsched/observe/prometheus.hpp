// Statistics in Prometheus' text format.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "gmpsched/observe/text.hpp"
#include "gmpsched/sched/statistics.hpp"

namespace gmpsched {
namespace observe {

// A visitor for statistics::visit. Names get the suffixes that Prometheus expects.
class prometheus_writer {
 public:
  explicit prometheus_writer(text& out) noexcept : out_(out) {}

  void operator()(const statistic& field, std::uint64_t value) {
    begin_plain(field, "");
    out_ << name_ << " " << value << "\n";
  }

  void operator()(const statistic& field, const std::vector<std::uint64_t>& values) {
    begin_plain(field, "");
    for (std::size_t p = 0; p < values.size(); ++p) {
      sample_of(p) << values[p] << "\n";
    }
  }

  void operator()(const statistic& field, const std::vector<std::chrono::nanoseconds>& values) {
    begin_plain(field, "_seconds");
    for (std::size_t p = 0; p < values.size(); ++p) {
      sample_of(p) << seconds(values[p]) << "\n";
    }
  }

  void operator()(const statistic& field, const histogram& values) {
    begin(field, "_seconds", "histogram");
    std::uint64_t so_far = 0;
    for (std::size_t bucket = 0; bucket + 1 < histogram::buckets; ++bucket) {
      so_far += values.counts[bucket];
      out_ << name_ << "_bucket{le=\"" << seconds(histogram::upper_bound(bucket)) << "\"} "
           << so_far << "\n";
    }
    out_ << name_ << "_bucket{le=\"+Inf\"} " << values.count() << "\n";
    out_ << name_ << "_sum " << seconds(values.sum) << "\n";
    out_ << name_ << "_count " << values.count() << "\n";
  }

 private:
  static decimal seconds(std::chrono::nanoseconds time) noexcept {
    return {.time = time.count(), .unit = os::second};
  }

  void begin_plain(const statistic& field, std::string_view unit) {
    if (field.kind == statistic::counter) {
      begin(field, std::string(unit).append("_total"), "counter");
    } else {
      begin(field, unit, "gauge");
    }
  }

  void begin(const statistic& field, std::string_view suffix, std::string_view type) {
    name_ = (text() << "gmpsched_" << field.name << suffix).take();
    out_ << "# HELP " << name_ << " " << field.help << "\n";
    out_ << "# TYPE " << name_ << " " << type << "\n";
  }

  text& sample_of(std::size_t p) { return out_ << name_ << "{p=\"" << p << "\"} "; }

  text& out_;
  std::string name_;
};

}  // namespace observe

// Serve it with the content type "text/plain; version=0.0.4".
inline void write_prometheus(std::ostream& out, const statistics& stats) {
  observe::text page;
  stats.visit(observe::prometheus_writer(page));
  page.flush_to(out);
}

}  // namespace gmpsched
