// Traces of a running scheduler. read_trace checks the structure of each.
#include "support/harness.hpp"
#include "support/hostile_name.hpp"
#include "support/trace_reader.hpp"

#include <algorithm>
#include <set>
#include <stdexcept>

namespace test {
namespace {

json_trace trace_of(any_scheduler& scheduler, const action& body, std::size_t events = 65536) {
  scheduler.start_trace(events);
  scheduler.run(body);
  return read_trace(scheduler.stop_trace());
}

TEST_CASE("a trace has a track for each P, and slices named for goroutines", "[suite][short]") {
  with_each_scheduler([](any_scheduler& scheduler) {
    std::uint64_t id = 0;
    int line = 0;
    const json_trace trace = trace_of(scheduler, [&] {
      gmp::scope scope;
      scope.go({.name = "named"}, [&] { id = gmp::id(); });
      line = __LINE__ - 1;
      scope.go({.name = hostile_name}, [] { const gmp::trace_region region(hostile_name); });
    });
    EXPECT_EQ(trace.tracks.size(), scheduler.procs());
    EXPECT_EQ(trace.dropped, 0);
    EXPECT(!trace.all("X", "main").empty());
    EXPECT(!trace.all("X", hostile_name_parsed).empty());
    EXPECT_EQ(trace.all("b", hostile_name_parsed).size(), 1);
    const json_event slice = trace.all("X", "named").at(0);
    EXPECT_EQ(slice.numbers.at("goroutine"), id);
    EXPECT_EQ(slice.site, std::string(__FILE__) + ':' + std::to_string(line));
  });
}

TEST_CASE("an arrow leads from the waker to the woken", "[suite]") {
  with_each_scheduler([](any_scheduler& scheduler) {
    const json_trace trace = trace_of(scheduler, [&] {
      const gmp::chan<void> signal;
      gmp::scope scope;
      scope.go({.name = "woken"}, [&] { static_cast<void>(signal.recv()); });
      EXPECT(eventually([&] { return contains(scheduler.dump(), "chan receive"); }));
      signal.send();
    });
    const auto is_in = [&](const json_event& point, std::string_view name) {
      return std::ranges::any_of(trace.all("X", name), [&](const json_event& slice) {
        return slice.track == point.track && slice.start <= point.start && point.start < slice.end;
      });
    };
    for (const char* cause : {"spawn", "wake"}) {
      const std::vector<json_event> tails = trace.all("s", cause);
      const std::vector<json_event> heads = trace.all("f", cause);
      int found = 0;
      for (std::size_t i = 0; i < tails.size(); ++i) {
        found += is_in(tails[i], "main") && is_in(heads.at(i), "woken") ? 1 : 0;
      }
      EXPECT_EQ(found, 1);
    }
  });
}

TEST_CASE("regions nest, and follow a goroutine through its waits", "[suite]") {
  with_each_scheduler([](any_scheduler& scheduler) {
    const json_trace trace = trace_of(scheduler, [] {
      fan_out(20, [](int) {
        const gmp::trace_region outer("outer");
        settle();
        const gmp::trace_region inner(std::string("a name that lives on the heap, and not long"));
        gmp::sleep_for(1ms);
      });
    });
    std::set<std::string> goroutines;
    for (const json_event& region : trace.all("b", "outer")) {
      goroutines.insert(region.id);
    }
    EXPECT_EQ(goroutines.size(), 20);
    EXPECT_EQ(trace.all("e", "a name that lives on the heap, and not long").size(), 20);
  });
}

TEST_CASE("a region may straddle either end of a trace, or be on a plain thread", "[defaults]") {
  with_scheduler({.procs = 2}, [](any_scheduler& scheduler) {
    const gmp::trace_region plain("plain");
    scheduler.run([&] {
      {
        const gmp::trace_region before("before");
        scheduler.start_trace(1000);
      }
      gmp::blocking([] { const gmp::trace_region without_p("in a blocking call"); });
      const gmp::trace_region after(std::string(1000, 'n'));
      const json_trace trace = read_trace(scheduler.stop_trace());
      EXPECT(trace.all("e", "before").empty());
      EXPECT_EQ(trace.all("e", std::string(240, 'n')).size(), 1);
    });
  });
}

TEST_CASE("a full trace keeps the latest events, and counts the rest", "[suite]") {
  with_scheduler({.procs = 1}, [](any_scheduler& scheduler) {
    constexpr int regions = 5000;
    constexpr std::size_t room = 256;
    const auto count_up = [] {
      for (int i = 1; i <= regions; ++i) {
        const gmp::trace_region region(std::string(static_cast<std::size_t>(i % 90), '0') +
                                       std::to_string(i));
      }
    };
    const json_trace trace = trace_of(scheduler, count_up, room);
    const std::vector<json_event> kept = trace.all("b");
    EXPECT_LE(1, kept.size());
    EXPECT_LE(kept.size(), room / 2);
    int next = regions - static_cast<int>(kept.size());
    for (const json_event& region : kept) {
      EXPECT_EQ(std::stoi(region.name), ++next);
    }
    EXPECT_LE(2 * (regions - kept.size()) - 1, trace.dropped);
  });
}

TEST_CASE("a trace marks hand-offs", "[suite]") {
  with_scheduler({.procs = 1}, [](any_scheduler& scheduler) {
    const json_trace trace = trace_of(scheduler, [] {
      thread_latch both(2);
      fan_out(2, [&](int) { gmp::blocking([&] { both.arrive_and_wait(); }); });
    });
    EXPECT(!trace.all("i", "handoff").empty());
  });
}

TEST_CASE("a trace marks preemptions", "[suite][preemption]") {
  with_scheduler({.procs = 1, .time_slice = 1ms}, [](any_scheduler& scheduler) {
    const json_trace trace = trace_of(scheduler, [&] {
      fan_out(2, [&](int) {
        while (scheduler.stats().preemptions < 4) {
          compute_for(200us);
          gmp::safepoint();
        }
      });
    });
    EXPECT(!trace.all("i", "preempt").empty());
  });
}

TEST_CASE("a trace marks steals, and has the queues' lengths", "[defaults]") {
  with_scheduler({.procs = 4}, [](any_scheduler& scheduler) {
    const json_trace trace = trace_of(scheduler, [&] {
      const std::uint64_t before = scheduler.stats().steals;
      do {
        fan_out(100, [](int) { compute_for(20us); });
      } while (scheduler.stats().steals < before + 5);
    });
    EXPECT_LE(1, trace.all("i", "steal").at(0).numbers.at("goroutines"));
    EXPECT(std::ranges::any_of(
        trace.all("C"), [](const json_event& sample) { return sample.numbers.at("length") > 0; }));
  });
}

TEST_CASE("traces start and stop under load, while the number of Ps changes", "[suite]") {
  with_each_scheduler([](any_scheduler& scheduler) {
    scheduler.run([&] {
      gmp::scope scope;
      for (int i = 0; i < 4; ++i) {
        scope.go({.name = "busy"}, [] {
          for (;;) {
            const gmp::trace_region region("round");
            fan_out(3, [](int) { settle(); });
            gmp::yield();
          }
        });
      }
      for (std::size_t round = 0; round < 10; ++round) {
        scheduler.start_trace(100);
        settle();
        scheduler.set_procs(1 + (round % 5));
        settle();
        EXPECT_LE(scheduler.procs(), read_trace(scheduler.stop_trace()).tracks.size());
      }
      scope.cancel();
    });
  });
}

TEST_CASE("there is one trace at a time, and it need not be stopped", "[defaults]") {
  with_scheduler({.procs = 2}, [](any_scheduler& scheduler) {
    EXPECT(throws<std::logic_error>([&] { return scheduler.stop_trace(); }));
    EXPECT(throws<std::invalid_argument>([&] { scheduler.start_trace(0); }));
    scheduler.start_trace(100);
    EXPECT(throws<std::logic_error>([&] { scheduler.start_trace(100); }));
    scheduler.run([] { const gmp::trace_region region("first"); });
    EXPECT_EQ(read_trace(scheduler.stop_trace()).all("b").size(), 1);
    EXPECT(trace_of(scheduler, [] {}).all("b").empty());
    scheduler.start_trace(100);
  });
}

}  // namespace
}  // namespace test
