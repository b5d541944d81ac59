// The work that both contestants are given.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

namespace pipeline {

// Hands out ids, and counts the documents that are under way. For any number of threads.
class job {
 public:
  job(std::string origin_address, std::uint32_t documents)
      : origin_address_(std::move(origin_address)), documents_(documents) {}

  [[nodiscard]] const std::string& origin_address() const { return origin_address_; }

  // Returns nothing once every id has been taken.
  std::optional<std::uint32_t> begin_next() {
    const std::uint32_t id = next_++;
    if (id >= documents_) {
      return std::nullopt;
    }
    const std::size_t now = ++under_way_;
    std::size_t seen = peak_;
    while (seen < now && !peak_.compare_exchange_weak(seen, now)) {
    }
    return id;
  }

  void finish_one() { --under_way_; }

  [[nodiscard]] std::size_t most_under_way() const { return peak_; }

 private:
  std::string origin_address_;
  std::uint32_t documents_;
  std::atomic<std::uint32_t> next_{0};
  std::atomic<std::size_t> under_way_{0};
  std::atomic<std::size_t> peak_{0};
};

}  // namespace pipeline
