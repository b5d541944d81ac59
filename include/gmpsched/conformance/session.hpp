// Runs checks so that a policy which throws or hangs gives a report, and not a dead process.
#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

#include "gmpsched/conformance/report.hpp"
#include "gmpsched/core/duration.hpp"
#include "gmpsched/os/clock.hpp"
#include "gmpsched/os/event.hpp"

namespace gmpsched::conformance::detail {

// These two end a check.
struct violation {
  const char* rule;
  std::string detail;
};

struct inconclusive {
  const char* reason;
};

inline void require(bool kept, const char* rule, const char* detail) {
  if (!kept) {
    throw violation{rule, detail};
  }
}

// Carries the first exception of several threads to the one that has joined them.
class first_error {
 public:
  void guard(auto&& function) noexcept {
    try {
      function();
    } catch (...) {
      if (!raised_.exchange(true)) {
        error_ = std::current_exception();
      }
    }
  }

  [[nodiscard]] bool raised() const noexcept { return raised_.load(std::memory_order_relaxed); }

  void rethrow() const {
    if (error_) {
      std::rethrow_exception(error_);
    }
  }

 private:
  std::atomic<bool> raised_{false};
  std::exception_ptr error_;
};

class session {
 public:
  // A check that hangs outlives the session, so it owns all that it uses.
  using check = std::function<void(const check_options&)>;

  session(std::string_view policy, const check_options& settings) : settings_(settings) {
    if (settings.patience.count() <= 0 || settings.time_limit.count() <= 0) {
      throw std::invalid_argument("gmpsched: patience and time_limit must be positive");
    }
    report_.policy = policy;
    report_.seed = settings.seed;
  }

  [[nodiscard]] const check_report& report() const noexcept { return report_; }

  void run(const std::string& name, check body) {
    if (report_.broke("hangs")) {
      skip(name, "an earlier check is still running");
      return;
    }
    try {
      run_in_time(std::move(body));
    } catch (const violation& found) {
      report_.failures.push_back({found.rule, name, found.detail});
    } catch (const inconclusive& stopped) {
      skip(name, stopped.reason);
    } catch (const std::exception& error) {
      report_.failures.push_back({"throws", name, error.what()});
    } catch (...) {
      report_.failures.push_back({"throws", name, "(not a std::exception)"});
    }
  }

  // For a check that a faulty policy could crash.
  void run_if_sound(const std::string& name, check body) {
    if (report_.passed()) {
      run(name, std::move(body));
    } else {
      skip(name, "an earlier check failed");
    }
  }

 private:
  void skip(const std::string& name, const char* reason) {
    report_.skipped.push_back(name + ": " + reason);
  }

  void run_in_time(check body) const {
    struct outcome {
      first_error error;
      os::event ended;
    };
    const auto shared = std::make_shared<outcome>();
    std::thread thread([shared, body = std::move(body), settings = settings_] {
      shared->error.guard([&] { body(settings); });
      shared->ended.notify();
    });
    if (!shared->ended.wait_until(os::later_by(os::now(), core::to_nanos(settings_.time_limit)))) {
      thread.detach();
      throw violation{"hangs", "it did not end within time_limit"};
    }
    thread.join();
    shared->error.rethrow();
  }

  check_options settings_;
  check_report report_;
};

}  // namespace gmpsched::conformance::detail
