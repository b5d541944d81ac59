// Catch2's runner, with a watchdog over every test.
#if __has_include(<catch2/catch_session.hpp>)
#include <catch2/catch_session.hpp>
#include <catch2/catch_test_case_info.hpp>
#include <catch2/reporters/catch_reporter_event_listener.hpp>
#include <catch2/reporters/catch_reporter_registrars.hpp>
using listener_base = Catch::EventListenerBase;
#else
#define CATCH_CONFIG_RUNNER
// Catch2 would put its own handler for SIGSEGV back after every test, over the library's.
#define CATCH_CONFIG_NO_POSIX_SIGNALS
#include <catch2/catch.hpp>
using listener_base = Catch::TestEventListenerBase;
#endif

#include "support/watchdog.hpp"

#include <chrono>

namespace {

class watchdog_listener : public listener_base {
 public:
  using listener_base::listener_base;

  void testCaseStarting(const Catch::TestCaseInfo& info) override {
    test::arm_watchdog(info.name, std::chrono::minutes(5));
  }
};

}  // namespace

CATCH_REGISTER_LISTENER(watchdog_listener)

int main(int argc, char** argv) {
  test::name_crashes();
  return Catch::Session().run(argc, argv);
}
