// The library-entry mark: an M's hold on its P, which sysmon may end while the M runs user code.
//
// The M marks each entry to the library with a plain store, and then looks for requests with a
// plain load. sysmon posts a challenge, pays for both sides' fence, and then looks at the mark. So
// either sysmon sees the M inside and leaves it alone, or the M sees the challenge. If the M enters
// just then, one atomic word decides between its answer and sysmon's revocation.
#pragma once

#include <atomic>

namespace gmpsched::core {

namespace request {
inline constexpr unsigned challenged = 1;  // sysmon is about to take the P
inline constexpr unsigned revoked = 2;     // it has: get one before touching the scheduler
inline constexpr unsigned give_way = 4;    // yield at the next call that may wait
inline constexpr unsigned give_up = 8;     // pass the P on now, and sleep until it is your turn
inline constexpr unsigned fence = 16;      // for good: there is no heavy fence, so answer each time
inline constexpr unsigned simulated = 32;  // for good: each entry takes virtual time
}  // namespace request

template <class Platform>
class basic_lease {
 public:
  // The M's side. Its signal handler may call these too, while the M is outside.

  // Returns false if there are requests, which the M must then answer.
  [[nodiscard]] bool enter() noexcept {
    inside_.store(true, std::memory_order_relaxed);
    Platform::light_fence();
    return requests_.load(std::memory_order_acquire) == 0;
  }

  // Release: whoever takes the P sees what the M did to it.
  void leave() noexcept {
    inside_.store(false, std::memory_order_release);
    Platform::light_fence();
  }

  // Takes the requests, which defeats a challenge. Being a read-modify-write on the word that
  // sysmon challenges through, it is also the fence where there is no heavy one.
  unsigned answer() noexcept {
    return requests_.fetch_and(request::fence | request::simulated, std::memory_order_acq_rel);
  }

  // Anyone's side.

  void post(unsigned requests) noexcept { requests_.fetch_or(requests, std::memory_order_acq_rel); }

  [[nodiscard]] bool has(unsigned requests) const noexcept {
    return (requests_.load(std::memory_order_relaxed) & requests) != 0;
  }

  [[nodiscard]] bool inside() const noexcept { return inside_.load(std::memory_order_acquire); }

  // sysmon's side. With a second taker, one could mistake the other's challenge for its own.

  // Returns false if the heavy fence that it needs was refused.
  template <class Fences = Platform>
  [[nodiscard]] bool challenge() noexcept {
    post(request::challenged);
    return has(request::fence) || Fences::heavy_fence();
  }

  // After challenge(). Returns whether the P is now the caller's.
  [[nodiscard]] bool revoke() noexcept {
    if (inside()) {
      return false;
    }
    unsigned seen = requests_.load(std::memory_order_relaxed);
    while ((seen & request::challenged) != 0) {
      const unsigned revoked = (seen & ~request::challenged) | request::revoked;
      if (requests_.compare_exchange_weak(seen, revoked, std::memory_order_acq_rel,
                                          std::memory_order_relaxed)) {
        return true;
      }
    }
    return false;
  }

 private:
  typename Platform::template atomic<bool> inside_{true};  // an M starts in the scheduler
  typename Platform::template atomic<unsigned> requests_{0};
};

}  // namespace gmpsched::core
