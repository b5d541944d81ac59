// The output formats, on data made up for the purpose.
#include <gmpsched/observe/debug_settings.hpp>
#include <gmpsched/observe/dump.hpp>
#include <gmpsched/observe/prometheus.hpp>
#include <gmpsched/observe/schedtrace.hpp>
#include <gmpsched/observe/trace_json.hpp>

#include "support/harness.hpp"
#include "support/hostile_name.hpp"
#include "support/trace_reader.hpp"

#include <algorithm>
#include <iomanip>
#include <locale>
#include <sstream>

namespace test {
namespace {

namespace observe = gmp::observe;
namespace sched = gmp::sched;
using gmp::os::millisecond;
using sched::goroutine_state;
using sched::trace_kind;

// A stream on which a number written with << would come out wrong.
std::ostringstream awkward_stream() {
  struct commas : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    std::string do_grouping() const override { return "\1"; }
  };
  std::ostringstream out;
  out.imbue(std::locale(std::locale::classic(), new commas));
  out << std::hex << std::showpos << std::setfill('*') << std::setw(100'000);
  return out;
}

json_trace written_and_read(const sched::trace& trace) {
  std::ostringstream out = awkward_stream();
  observe::write_trace_json(out, trace);
  return read_trace(out.str());
}

sched::trace_event event(gmp::os::nanos time, trace_kind kind, std::uint64_t goroutine = 0,
                         std::string_view text = {}, std::uint64_t value = 0) {
  return {time, kind, goroutine, value, {}, std::string(text)};
}

sched::goroutine_snapshot waiter(std::uint64_t id, std::string_view reason,
                                 gmp::os::nanos duration = 0) {
  sched::goroutine_snapshot g;
  g.id = id;
  g.state = goroutine_state::waiting;
  g.started = true;
  g.wait_reason = reason;
  g.duration = duration;
  return g;
}

std::string escaped(std::string_view bytes) {
  return (observe::text() << observe::escaped{bytes}).take();
}

TEST_CASE("escaping keeps text, and spells out everything else", "[defaults]") {
  CHECK(escaped("plain é 日本 \U0001f600 \U0010ffff") == "plain é 日本 \U0001f600 \U0010ffff");
  CHECK('"' + escaped(hostile_name) + '"' == hostile_name_quoted);
  CHECK(escaped(std::string_view("\0\r\x7f", 3)) == R"(\u0000\u000d\u007f)");
  CHECK(escaped("\xc2\x9b\xe2\x80\xa8") == R"(\u009b\u2028)");
  CHECK(escaped("\xe2\x80\xae\xe2\x80\xac") == R"(\u202e\u202c)");
  // Overlong, a surrogate, past the last code point, cut short, and a stray continuation.
  CHECK(escaped("\xc0\xa2") == R"(\xc0\xa2)");
  CHECK(escaped("\xed\xa0\x80") == R"(\xed\xa0\x80)");
  CHECK(escaped("\xf4\x90\x80\x80") == R"(\xf4\x90\x80\x80)");
  CHECK(escaped("\xe6\x97\"") == R"(\xe6\x97\")");
  CHECK(escaped("\x80z\xf0") == R"(\x80z\xf0)");
}

TEST_CASE("a trace is JSON whatever bytes the names hold", "[defaults]") {
  check([] {
    constexpr int count = 2000;
    random_source random(current_settings().seed);
    sched::trace trace{.length = count, .processors = {{}}};
    for (int i = 0; i < count; ++i) {
      std::string name;
      for (int length = random.below(12); length > 0; --length) {
        // Mostly the bytes that UTF-8 is made of, so that some sequences are nearly right.
        name +=
            static_cast<char>(random.below(3) == 0 ? random.below(256) : 128 + random.below(120));
      }
      trace.processors[0].events.push_back(event(i, trace_kind::run, 1, name));
      trace.processors[0].events.push_back(event(i, trace_kind::region_begin, 1, name));
    }
    const json_trace read = written_and_read(trace);
    EXPECT_EQ(read.all("X").size(), count);
    EXPECT_EQ(read.all("b").size(), count);
  });
}

TEST_CASE("a trace has each kind of event in its place", "[defaults]") {
  check([] {
    sched::trace trace{.length = 9000, .processors = {{}, {}}};
    trace.processors[0].events = {event(1001, trace_kind::run, 1, "main"),
                                  event(1500, trace_kind::region_begin, 1, "r"),
                                  event(2000, trace_kind::spawn, 12),
                                  event(2100, trace_kind::local_queue, 0, "", 31),
                                  event(2200, trace_kind::overflow, 0, "", 4),
                                  event(2300, trace_kind::preempt, 1),
                                  event(3000, trace_kind::stop)};
    trace.processors[1].events = {event(2400, trace_kind::steal, 0, "", 15),
                                  event(2500, trace_kind::run, 12),
                                  event(4000, trace_kind::wake, 1),
                                  event(4500, trace_kind::handoff, 12),
                                  event(5000, trace_kind::run, 1, "main"),
                                  event(6000, trace_kind::region_end, 1),
                                  event(6500, trace_kind::global_queue, 0, "", 7)};
    const json_trace read = written_and_read(trace);

    std::vector<std::string> seen;
    for (const json_event& e : read.events) {
      seen.push_back(e.track + ' ' + e.phase + ' ' + e.name + ' ' + std::to_string(e.start) +
                     (e.phase == "X" ? '-' + std::to_string(e.end) : ""));
    }
    std::sort(seen.begin(), seen.end());
    const std::vector<std::string> expected{"P0 C P0 queue 2100",
                                            "P0 X main 1001-3000",
                                            "P0 b r 1500",
                                            "P0 e r 6000",
                                            "P0 i overflow 2200",
                                            "P0 i preempt 2300",
                                            "P0 i spawn 2000",
                                            "P0 s spawn 2000",
                                            "P1 C global queue 6500",
                                            "P1 X goroutine 12 2500-5000",
                                            "P1 X main 5000-9000",
                                            "P1 f spawn 2500",
                                            "P1 f wake 5000",
                                            "P1 i handoff 4500",
                                            "P1 i steal 2400",
                                            "P1 i wake 4000",
                                            "P1 s wake 4000"};
    EXPECT_EQ(seen, expected);
    EXPECT_EQ(read.all("C", "P0 queue").at(0).numbers.at("length"), 31);
    EXPECT_EQ(read.all("i", "steal").at(0).numbers.at("goroutines"), 15);
  });
}

TEST_CASE("a trace leaves out ends whose beginnings were dropped", "[defaults]") {
  check([] {
    sched::trace trace{.length = 50, .processors = {{}, {}}};
    trace.processors[0] = {.events = {event(10, trace_kind::region_end, 1),
                                      event(20, trace_kind::wake, 2), event(30, trace_kind::stop)},
                           .dropped = 1234};
    trace.processors[1].dropped = 1;
    const json_trace read = written_and_read(trace);
    EXPECT_EQ(read.events.size(), read.all("i").size());
    EXPECT_EQ(read.dropped, 1235);
    EXPECT_EQ(read.all("i", "dropped").at(0).numbers.at("events"), 1234);
    EXPECT(written_and_read({}).events.empty());
  });
}

gmp::statistics some_statistics() {
  gmp::statistics stats;
  stats.procs = 2;
  stats.goroutines = 1234;
  stats.spawned = UINT64_MAX;
  stats.global_queue = 9;
  stats.local_queues = {10, 0};
  stats.busy = {1500ms, 7ns};
  stats.runnable_wait.counts[0] = 2;
  stats.runnable_wait.counts[2] = 10;
  stats.runnable_wait.counts.back() = 1;
  stats.runnable_wait.sum = 100s;
  return stats;
}

TEST_CASE("Prometheus text has every statistic, whatever the stream's locale", "[defaults]") {
  std::ostringstream out = awkward_stream();
  gmp::write_prometheus(out, some_statistics());
  const std::string page = out.str();
  INFO(page);
  CHECK(page.starts_with("# HELP "));
  some_statistics().visit([&](const gmp::statistic& field, const auto& /*value*/) {
    CHECK(contains(page, "\ngmpsched_" + std::string(field.name)));
  });
  for (const std::string line :
       {"# TYPE gmpsched_goroutines gauge", "gmpsched_goroutines 1234",
        "# TYPE gmpsched_spawned_total counter", "gmpsched_spawned_total 18446744073709551615",
        R"(gmpsched_local_queues{p="0"} 10)", R"(gmpsched_busy_seconds_total{p="0"} 1.5)",
        R"(gmpsched_busy_seconds_total{p="1"} 0.000000007)",
        R"(gmpsched_runnable_wait_seconds_bucket{le="0.000000512"} 2)",
        R"(gmpsched_runnable_wait_seconds_bucket{le="0.000001024"} 12)",
        R"(gmpsched_runnable_wait_seconds_bucket{le="+Inf"} 13)",
        "gmpsched_runnable_wait_seconds_sum 100", "gmpsched_runnable_wait_seconds_count 13"}) {
    CAPTURE(line);
    CHECK(contains(page, '\n' + line + '\n'));
  }
}

TEST_CASE("schedtrace and scheddetail have the shape of Go's", "[defaults]") {
  CHECK(observe::schedtrace_line(some_statistics(), 2500 * millisecond) ==
        "SCHED 2500ms: gomaxprocs=2 idleprocs=0 threads=0 spinningthreads=0 idlethreads=0 "
        "blockedthreads=0 preemptedthreads=0 goroutines=1234 runqueue=9 [10 0]\n");
  sched::snapshot all;
  all.processors = {{.id = 0, .machine = 3, .turns = 40, .queued = 5, .timers = 6}};
  all.machines = {{.id = 1, .thread_id = 99, .processor = std::nullopt}};
  all.goroutines = {waiter(7, "select", 20 * millisecond)};
  all.goroutines[0].name = hostile_name;
  CHECK(observe::scheddetail(all) ==
        "  P0: m=3 schedtick=40 runqsize=5 timerslen=6\n"
        "  M1: p=nil curg=nil tid=99 status=idle blocking=false\n"
        "  G7 " +
            std::string(hostile_name_quoted) + ": status=waiting: select, 20ms\n");
}

TEST_CASE("a dump groups equal stacks, whatever the names", "[defaults]") {
  sched::snapshot all;
  for (std::uint64_t id = 1; id <= 100'000; ++id) {
    all.goroutines.push_back(waiter(id, "select", static_cast<int>(id) * millisecond));
    all.goroutines.back().frames = {0x11, 0x21};
  }
  all.goroutines[0].name = "first";
  all.goroutines[1].frames = {0x11, 0x31};
  all.goroutines[2].wait_reason = "mutex";
  CHECK(observe::format_dump(all) == R"(goroutines: 100000

99998 goroutines (1 "first", 4, 5, 6, 7, ...) [waiting: select, 1ms to 100s]:
    ?? (0x10)
    ?? (0x20)
  started at :0

goroutine 2 [waiting: select, 2ms]:
    ?? (0x10)
    ?? (0x30)
  started at :0

goroutine 3 [waiting: mutex, 3ms]:
    ?? (0x10)
    ?? (0x20)
  started at :0
)");
  CHECK(observe::format_waiters(all) ==
        "  99999 goroutines (1 \"first\", 2, 4, 5, 6, ...) [waiting: select], started at :0\n"
        "  goroutine 3 [waiting: mutex], started at :0");
}

TEST_CASE("the list of waiters stays short", "[defaults]") {
  const std::string letters(80, 'x');
  sched::snapshot all;
  for (std::size_t id = 1; id <= letters.size(); ++id) {
    all.goroutines.push_back(waiter(id, std::string_view(letters).substr(0, id)));
    all.goroutines.back().name = std::string(100'000, 'n');
  }
  const std::string list = observe::format_waiters(all);
  CHECK(list.ends_with("\n  and 30 more"));
  CHECK(list.size() < 20'000);
}

TEST_CASE("GMPSCHED_DEBUG's settings are parsed", "[defaults]") {
  const observe::debug_settings settings = observe::parse_debug_settings(
      "schedtrace=1,,scheddetail=1,trace=a=b.json,sigquit=1,watchdog=30,schedtrace=250,");
  CHECK(settings.schedtrace == 250 * millisecond);
  CHECK(settings.scheddetail);
  CHECK(settings.trace_file == "a=b.json");
  CHECK(settings.sigquit);
  CHECK(settings.watchdog == 30 * millisecond);
  CHECK(settings.warnings.empty());
  CHECK_FALSE(observe::parse_debug_settings("sigquit=1,sigquit=0").sigquit);
  CHECK(observe::parse_debug_settings("").warnings.empty());
}

TEST_CASE("bad settings get one warning, and spoil no other", "[defaults]") {
  for (const std::string bad :
       {"colour=1", "sigquit", "sigquit=yes", "trace=", "=", "schedtrace=", "schedtrace=-1",
        "schedtrace=1s", "schedtrace=9223372036855", "watchdog=99999999999999999999", "a\nb"}) {
    CAPTURE(bad);
    const observe::debug_settings settings =
        observe::parse_debug_settings("schedtrace=5," + bad + ",other,scheddetail=1");
    CHECK(settings.schedtrace == 5 * millisecond);
    CHECK(settings.scheddetail);
    CHECK(contains(settings.warnings, '"' + escaped(bad) + "\", \"other\""));
    CHECK(contains(settings.warnings, "schedtrace=MS, scheddetail=1, trace=FILE, sigquit=1"));
    CHECK(settings.warnings.find('\n') == settings.warnings.size() - 1);
  }
}

}  // namespace
}  // namespace test
