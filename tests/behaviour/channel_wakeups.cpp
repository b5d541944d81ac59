// Every kind of waiter on a channel, against every call that can wake it without waiting itself.
#include "support/harness.hpp"

#include <array>
#include <optional>

namespace test {
namespace {

enum class waker : std::uint8_t { close, try_call };

struct pairing {
  std::size_t capacity;
  bool sending;
  bool in_select;
  waker wakes;
  bool waiters_on_threads;
  bool waker_on_thread;
};

// Returns whether a value was passed.
bool wait_on(const gmp::chan<int>& channel, const pairing& how) {
  const gmp::chan<int> silent;
  const auto got = [](std::optional<int> value) { return value.has_value(); };
  if (!how.sending) {
    return how.in_select ? gmp::select(gmp::on_recv(silent, got), gmp::on_recv(channel, got))
                         : got(channel.recv());
  }
  return !throws<gmp::closed_channel>([&] {
    if (how.in_select) {
      gmp::select(gmp::on_send(silent, 1, [] {}), gmp::on_send(channel, 1, [] {}));
    } else {
      channel.send(1);
    }
  });
}

void wake(const gmp::chan<int>& channel, const pairing& how, int waiters) {
  settle();
  if (how.wakes == waker::close) {
    channel.close();
    return;
  }
  // One success for each waiter and no more, so a waiter that is passed over hangs.
  for (int i = 0; i < waiters; ++i) {
    EXPECT(eventually(
        [&] { return how.sending ? channel.try_recv().has_value() : channel.try_send(1); }));
  }
}

void run_where(bool on_thread, const action& body) {
  if (on_thread) {
    const plain_thread thread(body);
  } else {
    body();
  }
}

void pair_up(const pairing& how) {
  constexpr int waiters = 2;
  const gmp::chan<int> channel(how.capacity);
  if (how.sending && how.capacity > 0) {
    channel.send(0);
  }
  fan_out(waiters + 1, [&](int i) {
    if (i == waiters) {
      run_where(how.waker_on_thread, [&] { wake(channel, how, waiters); });
    } else {
      run_where(how.waiters_on_threads,
                [&] { EXPECT_EQ(wait_on(channel, how), how.wakes == waker::try_call); });
    }
  });
  EXPECT_EQ(channel.size(), how.sending ? how.capacity : 0);
}

TEST_CASE("every waiter that can go on does, whoever wakes it", "[suite]") {
  run_on_each([] {
    for (unsigned choices = 0; choices < 64; ++choices) {
      const auto chosen = [choices](unsigned bit) { return ((choices >> bit) & 1U) != 0; };
      pair_up({.capacity = chosen(0) ? 1U : 0U,
               .sending = chosen(1),
               .in_select = chosen(2),
               .wakes = chosen(3) ? waker::close : waker::try_call,
               .waiters_on_threads = chosen(4),
               .waker_on_thread = chosen(5)});
    }
  });
}

}  // namespace
}  // namespace test
