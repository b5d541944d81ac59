// With an operator new that spends its time under one lock, goroutines are preempted while they
// hold it. The library hangs if it allocates where a hand-off cannot rescue it.
#include <gmpsched/gmpsched.hpp>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <new>
#include <string>

namespace gmp = gmpsched;
using namespace std::chrono_literals;

namespace {

constinit std::mutex heap_lock;

void hold_heap_lock() {
  const std::lock_guard lock(heap_lock);
  for (const auto end = std::chrono::steady_clock::now() + 5us;
       std::chrono::steady_clock::now() < end;) {
  }
}

// Allocates in user code, and in every part of the library that has to.
bool use_the_heap(const std::atomic<bool>& enough) {
  gmp::local<std::string> text;
  while (!enough) {
    for (int i = 0; i < 300; ++i) {
      *text = std::string(100, 'x');
    }
    const gmp::chan<std::string> channel(1);
    const gmp::timer timer(1h);
    gmp::scope scope;
    scope.go([channel, copy = *text] { channel.send(copy); });
    if (gmp::with_timeout(1h, [&] { return channel.recv(); }) != *text) {
      return false;
    }
  }
  return true;
}

}  // namespace

// Not inlined, or GCC sees free called on a pointer from new and warns.
[[gnu::noinline]] void* operator new(std::size_t size) {
  hold_heap_lock();
  void* const memory = std::malloc(size == 0 ? 1 : size);
  if (memory == nullptr) {
    throw std::bad_alloc();
  }
  return memory;
}

[[gnu::noinline]] void operator delete(void* memory) noexcept {
  hold_heap_lock();
  std::free(memory);
}

[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept {
  operator delete(memory);
}

int main() {
  std::atomic<int> wrong = 0;
  for (const std::size_t procs : {1U, 3U}) {
    gmp::scheduler<> scheduler({.procs = procs, .time_slice = 500us, .shutdown_grace = 1h});
    scheduler.run([&] {
      std::atomic<bool> enough = false;
      gmp::scope scope;
      for (int i = 0; i < 8; ++i) {
        scope.go([&] { wrong += static_cast<int>(!use_the_heap(enough)); });
      }
      while (scheduler.stats().preemptions < 100) {
        gmp::sleep_for(1ms);
      }
      enough = true;
    });
  }
  std::printf("%d wrong values\n", wrong.load());
  return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
