// Name lookup, through stand-ins for the system's.
#include "support/sockets.hpp"

#include <atomic>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace test {
namespace {

using hosts = std::vector<std::string>;

net::resolver answering(const hosts& answer) {
  return net::resolver([answer](const std::string&, std::error_code&) { return answer; });
}

std::string with_name(const std::string& address) {
  return "service" + address.substr(address.rfind(':'));
}

// Its lookups block their threads until the gate opens.
struct slow_service {
  thread_latch gate{1};
  std::atomic<int> calls = 0;
  std::atomic<int> running = 0;
  std::atomic<int> most_running = 0;
};

net::resolver asking(const std::shared_ptr<slow_service>& service, std::size_t max_threads) {
  const auto look_up = [service](const std::string&, std::error_code&) {
    raise_to(service->most_running, ++service->running);
    ++service->calls;
    service->gate.wait();
    --service->running;
    return hosts{"127.0.0.1"};
  };
  return net::resolver(look_up, max_threads);
}

TEST_CASE("localhost can be dialled by name", "[suite][net]") {
  run_on({.procs = 1}, [] {
    const net::listener listener = net::listen(any_port);
    const std::string port = listener.address().substr(listener.address().rfind(':'));
    EXPECT_EQ(net::dial("localhost" + port).remote_address(), listener.address());
  });
}

// With one P and no preemption, a goroutine runs on from its count to its wait.
const gmp::options one_at_a_time{.procs = 1, .time_slice = forever};

TEST_CASE("callers that want one name share a lookup, which holds no P", "[suite][net]") {
  run_on(one_at_a_time, [] {
    const auto service = std::make_shared<slow_service>();
    const net::resolver resolver = asking(service, 4);
    const auto ask = [&](int port) {
      EXPECT_EQ(resolver.resolve("service:" + std::to_string(port)).at(0).port(), port);
    };
    gmp::scope callers;
    callers.go([&] { ask(1000); });
    EXPECT(eventually([&] { return service->calls == 1; }));
    std::atomic<int> arrived = 0;
    for (int port = 0; port < 100; ++port) {
      callers.go([&, port] {
        ++arrived;
        ask(port);
      });
    }
    EXPECT(eventually([&] { return arrived == 100; }));
    service->gate.count_down();
    callers.wait();
    EXPECT_EQ(service->calls.load(), 1);
    ask(1);
    EXPECT_EQ(service->calls.load(), 2);
  });
}

TEST_CASE("lookups of many names use a bounded number of threads", "[suite][net]") {
  run_on_each([] {
    constexpr int names = 200;
    const auto service = std::make_shared<slow_service>();
    const net::resolver resolver = asking(service, 3);
    gmp::scope callers;
    for (int i = 0; i < names; ++i) {
      callers.go(
          [&, i] { EXPECT_EQ(resolver.resolve("host" + std::to_string(i) + ":1").size(), 1); });
    }
    EXPECT(eventually([&] { return service->calls >= 3; }));
    settle();
    service->gate.count_down();
    callers.wait();
    EXPECT_EQ(service->most_running.load(), 3);
    EXPECT_EQ(service->calls.load(), names);
  });
}

TEST_CASE("a lookup that hangs holds up neither a cancelled caller nor shutdown", "[suite][net]") {
  check([] {
    const auto service = std::make_shared<slow_service>();
    const net::resolver resolver = asking(service, 1);
    auto scheduler = make_scheduler({.procs = 2});
    scheduler->go([&] { EXPECT(throws<gmp::cancelled>([&] { return resolver.resolve("a:1"); })); });
    EXPECT(eventually([&] { return service->calls == 1; }));
    scheduler->run([&] {
      for (const char* const address : {"a:1", "b:1", "c:1"}) {
        EXPECT(throws<gmp::timed_out>(
            [&] { gmp::with_timeout(1ms, [&] { net::dial(address, {resolver}); }); }));
      }
    });
    scheduler.reset();
    service->gate.count_down();
    EXPECT_EQ(resolver.resolve("d:1").size(), 1);
    EXPECT_EQ(service->calls.load(), 2);  // nobody wanted b and c any more
  });
}

TEST_CASE("a lookup's failure reaches its caller", "[defaults][net]") {
  run_on({.procs = 1}, [] {
    const net::resolver failing([](const std::string& name, std::error_code& error) {
      if (name == "throws") {
        throw std::range_error(name);
      }
      error = net::errc::lookup_try_again;
      return hosts();
    });
    EXPECT(error_of([&] { net::dial("a:1", {failing}); }) == net::errc::lookup_try_again);
    EXPECT(throws<std::range_error>([&] { net::dial("throws:1", {failing}); }));
    EXPECT(error_of([] { net::dial("a:1", {answering({"?"})}); }) == net::errc::lookup_failed);
    EXPECT(contains(message_of<std::system_error>([] { net::dial("a:1", {answering({})}); }),
                    "\"a:1\": no such host"));
    EXPECT(throws<std::invalid_argument>([] { return net::resolver(net::system_lookup, 0); }));
    EXPECT(throws<std::invalid_argument>([] { return net::resolver(nullptr); }));
  });
}

// A listener on 127.0.0.78 that answers nobody, since its backlog is full, and one that works on
// the same port of 127.0.0.79.
struct twin_listeners {
  twin_listeners() {
    for (net::conn& client : queued) {
      client = net::dial(silent.address());
    }
  }

  net::listener silent = net::listen("127.0.0.78:0", {.backlog = 1});
  std::string name = with_name(silent.address());
  net::listener working = net::listen(name, {.resolver = answering({"127.0.0.79"})});
  std::array<net::conn, 2> queued;
};

TEST_CASE("dial goes on to the next address when one refuses", "[suite][net]") {
  run_on({.procs = 2}, [] {
    twin_listeners twins;
    twins.silent.close();
    const net::conn conn = net::dial(twins.name, {answering({"127.0.0.78", "127.0.0.79"})});
    EXPECT_EQ(conn.remote_address(), twins.working.address());
  });
}

TEST_CASE("a dial that gets no answer can be cancelled", "[suite][net]") {
  run_on_each([] {
    const twin_listeners twins;
    cancel_midway(
        [&] { EXPECT(throws<gmp::cancelled>([&] { net::dial(twins.silent.address()); })); });
  });
}

TEST_CASE("under a timeout, a silent address leaves time for the next", "[long][net]") {
  run_on({.procs = 1}, [] {
    const twin_listeners twins;
    hosts answer(30, "127.0.0.79");
    answer.front() = "127.0.0.78";
    const net::conn conn =
        gmp::with_timeout(60s, [&] { return net::dial(twins.name, {answering(answer)}); });
    EXPECT_EQ(conn.remote_address(), twins.working.address());
  });
}

}  // namespace
}  // namespace test
