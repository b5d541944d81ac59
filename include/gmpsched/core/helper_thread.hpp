// Threads that the library starts to wait for the outside world on a goroutine's behalf.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <thread>
#include <utility>

namespace gmpsched::core {

// While there is one, a goroutine that waits on a channel may be waiting for it.
[[gnu::visibility("default")]] inline std::atomic<std::size_t> helper_threads{0};

template <class Function>
std::thread start_helper_thread(Function function) {
  const auto uncount = [](std::atomic<std::size_t>* count) { --*count; };
  ++helper_threads;
  std::unique_ptr<std::atomic<std::size_t>, decltype(uncount)> counted(&helper_threads);
  return std::thread([counted = std::move(counted), body = std::move(function)] { body(); });
}

}  // namespace gmpsched::core
