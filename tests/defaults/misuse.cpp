// Misuse gets a clear error, in release builds too, and breaks nothing.
#include "support/harness.hpp"

#include <stdexcept>

namespace test {
namespace {

TEST_CASE("go outside a goroutine throws", "[defaults]") {
  const auto never = [] { EXPECT(false); };
  with_scheduler({.procs = 1}, [&](any_scheduler& /*unused*/) {
    EXPECT(contains(message_of<std::logic_error>([&] { gmp::go(never); }), "goroutine"));
    EXPECT(throws<std::logic_error>([&] { return gmp::async(never); }));

    // Neither is left waiting for the goroutine that never started.
    gmp::wait_group group;
    EXPECT(throws<std::logic_error>([&] { group.go(never); }));
    group.wait();
    gmp::scope scope;
    EXPECT(throws<std::logic_error>([&] { scope.go(never); }));
    scope.wait();
  });
}

TEST_CASE("a wait_group refuses to go negative, and keeps its count", "[defaults]") {
  run_on({.procs = 1}, [] {
    gmp::wait_group group;
    EXPECT(contains(message_of<std::logic_error>([&] { group.done(); }), "wait_group"));
    group.add(2);
    EXPECT(throws<std::logic_error>([&] { group.add(-3); }));
    group.done();
    group.done();
    group.wait();
    EXPECT(throws<std::logic_error>([&] { group.done(); }));
  });
}

TEST_CASE("unlocking what is not locked throws", "[defaults]") {
  run_on({.procs = 1}, [] {
    gmp::mutex mutex;
    EXPECT(contains(message_of<std::logic_error>([&] { mutex.unlock(); }), "mutex"));
    EXPECT(mutex.try_lock());
    mutex.unlock();

    gmp::shared_mutex shared;
    EXPECT(throws<std::logic_error>([&] { shared.unlock(); }));
    EXPECT(throws<std::logic_error>([&] { shared.unlock_shared(); }));
    shared.lock_shared();
    EXPECT(throws<std::logic_error>([&] { shared.unlock(); }));
    shared.unlock_shared();
    EXPECT(shared.try_lock());
    EXPECT(throws<std::logic_error>([&] { shared.unlock_shared(); }));
    shared.unlock();
  });
}

TEST_CASE("arguments that make no sense throw", "[defaults]") {
  with_scheduler({.procs = 2}, [](any_scheduler& scheduler) {
    EXPECT(
        contains(message_of<std::invalid_argument>([&] { scheduler.set_procs(1025); }), "procs"));
    EXPECT_EQ(scheduler.procs(), 2);
    scheduler.run([] {
      for (const std::size_t size : {std::size_t{100}, std::size_t{2} << 30U}) {
        const auto start = [&] { gmp::go({.stack_size = size}, [] { EXPECT(false); }); };
        EXPECT(contains(message_of<std::invalid_argument>(start), "stack_size"));
      }
      EXPECT(throws<std::logic_error>([] { gmp::ticker(0s).stop(); }));
      EXPECT(throws<std::logic_error>([] { gmp::semaphore(-1).release(); }));
      EXPECT(throws<std::logic_error>([] { gmp::semaphore(1).release(-1); }));
    });
  });
}

}  // namespace
}  // namespace test
