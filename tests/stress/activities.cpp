#include "stress/stress.hpp"

#include <gmpsched/sim/work.hpp>

#include <array>
#include <cerrno>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <sstream>
#include <stdexcept>
#include <string>

namespace test {
namespace {

// Gives each goroutine its own random numbers, since they cannot share a source.
void fan_out_randomly(random_source& random, int count,
                      const std::function<void(int, random_source&)>& body) {
  const std::uint64_t seed = random.next();
  fan_out(count, [&](int i) {
    random_source own(seed + static_cast<unsigned>(i));
    body(i, own);
  });
}

// Stops running for a moment, in any of the ways that there are.
void pause(random_source& random) {
  switch (random.below(40)) {
    case 0:
      gmp::blocking([&] { gmp::sim::syscall(random.micros_below(500)); });
      break;
    case 1:
      gmp::sleep_for(random.micros_below(300));
      break;
    case 2:
      gmp::sim::work(random.micros_below(300));
      break;
    case 3:
      gmp::blocking([] {});
      break;
    default:
      if (random.below(2) == 0) {
        gmp::yield();
      } else {
        gmp::safepoint();
      }
  }
}

long count_leaves(int depth) {
  if (depth == 0) {
    return 1;
  }
  auto left = gmp::async([depth] { return count_leaves(depth - 1); });
  return count_leaves(depth - 1) + left.get();
}

void tree(random_source& random) {
  const int depth = random.below(sanitized ? 6 : 9);
  EXPECT_EQ(count_leaves(depth), 1L << depth);
}

void burst(random_source& random) {
  const int count = random.below(sanitized ? 300 : 1000);
  std::atomic<long> sum = 0;
  gmp::wait_group group;
  group.add(count);
  for (int i = 0; i < count; ++i) {
    const std::size_t stack_size = i % 64 == 0 ? 1U << 20U : 256U << 10U;
    gmp::go({.stack_size = stack_size}, [&, i] {
      sum += i;
      group.done();
    });
  }
  group.wait();
  EXPECT_EQ(sum.load(), sum_below(count));
}

void pipeline(random_source& random) {
  using box = std::unique_ptr<int>;
  const gmp::chan<box> first(static_cast<std::size_t>(random.below(4)));
  const gmp::chan<box> second(static_cast<std::size_t>(random.below(4)));
  constexpr int each = 30;
  std::atomic<long> sum = 0;
  fan_out_randomly(random, 6, [&](int role, random_source& own) {
    const auto add = [&](std::optional<box> value) {
      sum += **value;
      return true;
    };
    for (int i = 0; i < each; ++i) {
      pause(own);
      if (role == 0) {
        first.send(std::make_unique<int>(i));
      } else if (role < 3) {
        gmp::select(gmp::on_send(second, std::make_unique<int>(i), [] {}),
                    gmp::on_send(first, std::make_unique<int>(i), [] {}));
      } else {
        while (!gmp::select(gmp::on_recv(first, add), gmp::on_recv(second, add),
                            gmp::on_timeout(50us + own.micros_below(500), [] { return false; }))) {
        }
      }
    }
  });
  EXPECT_EQ(sum.load(), 3 * sum_below(each));
}

void locks(random_source& random) {
  gmp::mutex mutex;
  gmp::shared_mutex shared;
  gmp::semaphore permits(2);
  gmp::condition_variable all_done;
  int done = 0;
  int count = 0;
  std::atomic<int> admitted = 0;
  fan_out_randomly(random, 5, [&](int /*i*/, random_source& own) {
    for (int round = 0; round < 10; ++round) {
      {
        const std::unique_lock lock(shared);
        const int seen = count;
        pause(own);
        count = seen + 1;
      }
      if (const std::shared_lock lock(shared, own.micros_below(200)); lock) {
        const int seen = count;
        pause(own);
        EXPECT_EQ(count, seen);
      }
      if (permits.try_acquire_for(own.micros_below(200))) {
        EXPECT_LE(++admitted, 2);
        pause(own);
        --admitted;
        permits.release();
      }
    }
    std::unique_lock lock(mutex);
    pause(own);
    if (++done == 5) {
      all_done.notify_all();
    }
    all_done.wait(lock, [&] { return done == 5; });
  });
  EXPECT_EQ(count, 50);
}

void timers(random_source& random) {
  gmp::ticker ticker(50us + random.micros_below(200));
  fan_out_randomly(random, 4, [&](int /*i*/, random_source& own) {
    EXPECT(ticker.channel().recv().has_value());
    const auto length = own.micros_below(500);
    const auto start = gmp::clock::now();
    gmp::timer timer(length);
    const bool ticked = gmp::select(gmp::on_recv(timer.channel(), [](auto) { return true; }),
                                    gmp::on_timeout(own.micros_below(500), [] { return false; }));
    EXPECT(!ticked || gmp::clock::now() - start >= length);
    EXPECT_EQ(timer.stop(), !ticked);
  });
}

void failures_and_timeouts(random_source& random) {
  constexpr int children = 6;
  const int failing = random.below(2 * children);
  std::atomic<int> running = 0;
  std::atomic<int> finished = 0;
  const auto child = [&](int i, random_source own) {
    ++running;
    const on_exit cleanup([&] {
      const gmp::shield shield;
      pause(own);
      --running;
    });
    gmp::sleep_for(own.micros_below(500));
    if (i == failing) {
      throw std::runtime_error("planned");
    }
    ++finished;
  };
  const auto body = [&](gmp::scope& scope) {
    for (int i = 0; i < children; ++i) {
      scope.go([&child, i, seed = random.next()] { child(i, random_source(seed)); });
    }
  };
  try {
    gmp::with_timeout(random.micros_below(3000), [&] { gmp::with_scope(body); });
    EXPECT_EQ(finished.load(), children);
  } catch (const gmp::timed_out&) {
    EXPECT_LE(finished.load(), children);
  } catch (const std::runtime_error&) {
    EXPECT_LE(failing, children - 1);
  }
  EXPECT_EQ(running.load(), 0);
}

// Never yields, and holds the allocator's, the unwinder's and its own locks when it is preempted.
void hog(random_source& random) {
  static std::mutex mutex;
  const auto home = current_thread();
  const auto end = steady::now() + random.micros_below(12'000);
  for (int i = 0; steady::now() < end; ++i) {
    std::ostringstream text;
    text << i << " is kept on the heap";
    EXPECT_EQ(
        std::stoi(message_of<std::runtime_error>([&] { throw std::runtime_error(text.str()); })),
        i);
    const std::lock_guard lock(mutex);
    spin_for(5us);
  }
  EXPECT(current_thread() == home);
}

void blockers(random_source& random) {
  fan_out_randomly(random, 1 + random.below(4), [](int i, random_source& own) {
    const auto call = [&] {
      gmp::sim::syscall(own.micros_below(2000));
      errno = 100 + i;
    };
    if (own.below(2) == 0) {
      gmp::blocking(call);
    } else {
      call();
    }
    gmp::yield();
    EXPECT_EQ(errno, 100 + i);
  });
}

void plain_thread_partner(random_source& random) {
  const gmp::chan<int> numbers(static_cast<std::size_t>(random.below(2)));
  const plain_thread sender([numbers] {
    for (int i = 0; i < 20; ++i) {
      numbers.send(i);
    }
    numbers.close();
  });
  int next = 0;
  for (const int value : numbers) {
    EXPECT_EQ(value, next++);
    pause(random);
  }
  EXPECT_EQ(next, 20);
}

void locked_to_thread(random_source& random) {
  const gmp::thread_lock lock;
  const auto home = current_thread();
  for (int i = 0; i < 10; ++i) {
    pause(random);
    EXPECT(current_thread() == home);
  }
}

}  // namespace

std::span<const activity> activities() {
  static constexpr std::array<activity, 10> all{tree,     burst,
                                                pipeline, locks,
                                                timers,   failures_and_timeouts,
                                                blockers, locked_to_thread,
                                                hog,      plain_thread_partner};
  return all;
}

std::span<const activity> simulable_activities() {
  return activities().first(activities().size() - 2);
}

}  // namespace test
