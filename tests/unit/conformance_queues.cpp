// The conformance check catches faulty queues.
#include "unit/user_policies.hpp"
#include "unit/verdicts.hpp"

#include <array>
#include <cstddef>
#include <deque>
#include <span>
#include <stdexcept>
#include <string_view>

using gmp::runnable;
using unit::check_caught;

namespace {

// Each fault is planted in a sound queue.
using sound = unit::lowest_hint;

struct drops_when_full : sound {
  bool push(runnable g) {
    sound::push(g);
    return true;
  }
};

struct keeps_what_it_refuses : sound {
  bool push(runnable g) { return sound::push(g) && size() < capacity; }
};

struct throws_when_full : sound {
  bool push(runnable g) { return sound::push(g) ? true : throw std::length_error("full"); }
};

struct repeats_itself : sound {
  runnable pop() {
    const runnable g = sound::pop();
    if (++pops % 100 != 0) {
      last = g;
    }
    return last;
  }
  runnable last;
  int pops = 0;
};

struct swallows_negative_hints : sound {
  runnable pop() {
    const runnable g = sound::pop();
    return g.hint() < 0 ? runnable() : g;
  }
};

struct gives_a_stranger : sound {
  runnable pop() {
    sound::pop();
    return runnable(&stranger);
  }
  gmp::core::goroutine stranger;
};

struct steals_without_removing : sound {
  runnable steal() {
    const runnable g = pop();
    push(g);
    return g;
  }
};

struct claims_fifo : sound {
  static constexpr bool fifo = true;
};

template <std::size_t Capacity>
struct claims_capacity : sound {
  static constexpr std::size_t capacity = Capacity;
};

struct planted {
  using axis = gmp::queue::axis;
  static constexpr std::string_view name = "planted";
};

struct grows : planted {
  bool push(runnable g) {
    goroutines.push_back(g);
    return true;
  }
  runnable pop() {
    const runnable g = goroutines.front();
    goroutines.pop_front();
    return g;
  }
  [[nodiscard]] std::size_t size() const { return goroutines.size(); }
  std::deque<runnable> goroutines;
};

struct keeps_thieves_out : planted {
  template <class Platform>
  struct on : gmp::queue::ring<>::on<Platform> {
    static std::size_t steal(std::span<runnable> /*out*/) { return 0; }
  };
};

// Right on one thread, but it takes with a store where it needs a compare-and-swap.
struct racy : planted {
  template <class Platform>
  struct on {
    bool push(runnable g) {
      const std::size_t back = tail.load();
      if (back - head.load() >= slots.size()) {
        return false;
      }
      slots[back % slots.size()].store(g);
      tail.store(back + 1);
      return true;
    }
    runnable pop() {
      const std::size_t front = head.load();
      if (front == tail.load()) {
        return {};
      }
      const runnable g = slots[front % slots.size()].load();
      head.store(front + 1);
      return g;
    }
    std::size_t steal(std::span<runnable> out) {
      if (out.empty()) {
        return 0;
      }
      out[0] = pop();
      return out[0] ? 1 : 0;
    }
    [[nodiscard]] std::size_t size() const {
      const std::size_t front = head.load();
      return tail.load() - front;
    }

    typename Platform::template atomic<std::size_t> head{0};
    typename Platform::template atomic<std::size_t> tail{0};
    std::array<typename Platform::template atomic<runnable>, 64> slots{};
  };
};

}  // namespace

TEST_CASE("faulty queues are caught", "[conformance]") {
  check_caught<drops_when_full>("size");
  check_caught<keeps_what_it_refuses>("refusal");
  check_caught<throws_when_full>("throws");
  check_caught<repeats_itself>("duplicated");
  check_caught<swallows_negative_hints>("lost");
  check_caught<gives_a_stranger>("invented");
  check_caught<steals_without_removing>("size");
  check_caught<keeps_thieves_out>("steal");
  unit::check_allocation_caught<grows>();
}

TEST_CASE("a queue's false claims are caught", "[conformance]") {
  check_caught<claims_fifo>("fifo");
  check_caught<claims_capacity<1024>>("capacity");
  check_caught<claims_capacity<0>>("capacity");
}

TEST_CASE("a race between a queue's takers is caught", "[conformance]") {
  check_caught<racy>("duplicated");
}
