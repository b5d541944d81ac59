// Seeded property tests of channels. --seed chooses other sequences.
#include "support/harness.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <optional>
#include <string>
#include <vector>

namespace test {
namespace {

// A channel beside a queue that says what it should do. Values are long strings, so that a wrong
// move or a second destruction shows.
class modelled_channel {
 public:
  explicit modelled_channel(std::size_t capacity) : channel_(capacity), capacity_(capacity) {}

  void step(random_source& random) {
    const int choice = random.below(200);
    if (choice == 0) {
      channel_.close();
      closed_ = true;
    } else if (choice < 105) {
      send(random.below(3), std::string(30, '.') + std::to_string(random.next()));
    } else {
      receive(random.below(3));
    }
    EXPECT_EQ(channel_.size(), model_.size());
    EXPECT_EQ(channel_.closed(), closed_);
  }

 private:
  void send(int way, const std::string& value) {
    const bool has_room = !closed_ && model_.size() < capacity_;
    bool sent = false;
    const bool refused = throws<gmp::closed_channel>([&] {
      if (way == 0 && (has_room || closed_)) {
        channel_.send(value);
        sent = true;
      } else if (way == 1) {
        sent = gmp::select(gmp::on_send(channel_, value, [] { return true; }),
                           gmp::on_default([] { return false; }));
      } else {
        sent = channel_.try_send(value);
      }
    });
    EXPECT_EQ(refused, closed_);
    EXPECT_EQ(sent, has_room);
    if (has_room) {
      model_.push_back(value);
    }
  }

  void receive(int way) {
    const bool ready = closed_ || !model_.empty();
    std::optional<std::string> value;
    if (way == 0 && ready) {
      value = channel_.recv();
    } else if (way == 1) {
      gmp::select(gmp::on_recv(channel_,
                               [&](std::optional<std::string> received) {
                                 EXPECT(ready);
                                 value = std::move(received);
                               }),
                  gmp::on_default([&] { EXPECT(!ready); }));
    } else {
      value = channel_.try_recv();
    }
    if (model_.empty()) {
      EXPECT(!value);
    } else {
      EXPECT_EQ(value, model_.front());
      model_.pop_front();
    }
  }

  gmp::chan<std::string> channel_;
  std::size_t capacity_;
  std::deque<std::string> model_;
  bool closed_ = false;
};

TEST_CASE("a channel behaves like a bounded queue", "[suite]") {
  run_on({.procs = 1}, [] {
    random_source random(current_settings().seed);
    for (int round = 0; round < scaled(400); ++round) {
      modelled_channel channel(static_cast<std::size_t>(random.below(9)));
      for (int step = 0; step < 200; ++step) {
        channel.step(random);
      }
    }
  });
}

// Senders and receivers of every kind, whose waits a close, timeouts and a cancellation cut short.
// In the model, a value is in exactly one place.
class value_race {
 public:
  explicit value_race(std::uint64_t seed)
      : random_(seed), channel_(static_cast<std::size_t>(random_.below(3))) {}

  void run() {
    gmp::scope senders;
    gmp::scope receivers;
    for (int i = 0; i < players; ++i) {
      senders.go([this, i, seed = random_.next()] { send_all(i, random_source(seed)); });
      receivers.go([this, seed = random_.next()] { receive_all(random_source(seed)); });
    }
    std::array<action, 3> endings{[&] { channel_.close(); }, [&] { senders.cancel(); },
                                  [&] { receivers.cancel(); }};
    std::rotate(endings.begin(), endings.begin() + random_.below(3), endings.end());
    for (const action& ending : endings) {
      gmp::sleep_for(random_.micros_below(150));
      ending();
    }
    senders.wait();
    receivers.wait();
    while (const auto buffered = channel_.try_recv()) {
      arrived(*buffered);
    }
    for (const fate& value : fates_) {
      EXPECT_EQ(value.arrivals.load(), value.left_sender ? 1 : 0);
    }
  }

 private:
  using box = std::unique_ptr<int>;
  static constexpr int players = 3;
  static constexpr int values_each = 100;

  struct fate {
    bool left_sender = false;
    std::atomic<int> arrivals = 0;
  };

  fate& fate_of(int number) { return fates_.at(static_cast<std::size_t>(number)); }

  void arrived(const box& value) {
    if (EXPECT(value != nullptr)) {
      ++fate_of(*value).arrivals;
    }
  }

  bool offer(box& value, random_source& random) {
    switch (random.below(3)) {
      case 0:
        channel_.send(std::move(value));
        return true;
      case 1:
        return channel_.try_send(std::move(value));
      default:
        return gmp::select(gmp::on_send(channel_, std::move(value), [] { return true; }),
                           gmp::on_timeout(random.micros_below(40), [] { return false; }));
    }
  }

  void send_all(int sender, random_source random) {
    for (int number = sender * values_each; number < (sender + 1) * values_each; ++number) {
      box value = std::make_unique<int>(number);
      bool& sent = fate_of(number).left_sender;
      const on_exit still_mine([&] { EXPECT_EQ(value == nullptr, sent); });
      if (throws<gmp::closed_channel>([&] { sent = offer(value, random); })) {
        return;
      }
    }
  }

  void receive_all(random_source random) {
    bool open = true;
    const auto take = [&](std::optional<box> value) {
      open = value.has_value();
      if (value) {
        arrived(*value);
      }
    };
    while (open && !gmp::cancel_requested()) {
      const int way = random.below(3);
      if (way == 0) {
        take(channel_.recv());
      } else if (way == 1) {
        gmp::select(gmp::on_recv(channel_, take), gmp::on_timeout(random.micros_below(40), [] {}));
      } else if (const auto value = channel_.try_recv()) {
        arrived(*value);
      }
    }
  }

  random_source random_;
  gmp::chan<box> channel_;
  std::array<fate, std::size_t{players} * values_each> fates_;
};

TEST_CASE("a value is received once, still buffered, or still with its sender", "[suite]") {
  run_on_each([] {
    random_source seeds(current_settings().seed);
    for (int round = 0; round < scaled(200); ++round) {
      value_race(seeds.next()).run();
    }
  });
}

}  // namespace
}  // namespace test
