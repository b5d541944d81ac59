// The pipeline: three stages of goroutines, joined by bounded channels.
#pragma once

#include <gmpsched/gmpsched.hpp>
#include <gmpsched/net.hpp>

#include <chrono>
#include <cstddef>
#include <span>
#include <stdexcept>
#include <utility>

#include "document.hpp"
#include "job.hpp"
#include "store.hpp"

namespace pipeline {

namespace gmp = gmpsched;

// Each stage is as wide as the thing that it waits for.
struct shape {
  std::size_t fetchers;      // connections to the origin
  std::size_t transformers;  // cores
  std::size_t storers;       // writes that the disk can overlap
  std::size_t queue;         // documents between two stages

  // A full channel parks its senders, so however slow the disk, no more than this are in memory.
  [[nodiscard]] std::size_t capacity() const {
    return fetchers + transformers + storers + 2 * queue;
  }
};

inline void fetch_all(job& work, const gmp::chan<document>& fetched) {
  gmp::net::conn conn = gmp::net::dial(work.origin_address());
  while (const auto id = work.begin_next()) {
    document item{.id = *id};
    conn.set_deadline(gmp::clock::now() + std::chrono::minutes(1));
    conn.write(std::as_bytes(std::span(&item.id, 1)));
    if (conn.read_full(std::as_writable_bytes(std::span(item.values))) < document_bytes) {
      throw std::runtime_error("the origin hung up");
    }
    fetched.send(std::move(item));
  }
}

inline void transform_all(const gmp::chan<document>& fetched, const gmp::chan<document>& done) {
  while (auto item = fetched.recv()) {
    transform(*item);
    done.send(std::move(*item));
  }
}

inline void store_all(job& work, const gmp::chan<document>& transformed, const store& output) {
  while (const auto item = transformed.recv()) {
    gmp::blocking([&] { output.write(*item); });  // other goroutines get the processor meanwhile
    work.finish_one();
  }
}

// Runs `count` copies of `worker`, and waits for them.
template <class Worker>
void run_copies(std::size_t count, const Worker& worker) {
  gmp::with_scope([&](gmp::scope& copies) {
    for (std::size_t i = 0; i < count; ++i) {
      copies.go(worker);
    }
  });
}

// A failure in any stage cancels the others, and is thrown from here.
inline void run_stages(job& work, const store& output, const shape& widths) {
  const gmp::chan<document> fetched(widths.queue);
  const gmp::chan<document> transformed(widths.queue);
  gmp::with_scope([&](gmp::scope& stages) {
    stages.go([&] {
      run_copies(widths.fetchers, [&] { fetch_all(work, fetched); });
      fetched.close();
    });
    stages.go([&] {
      run_copies(widths.transformers, [&] { transform_all(fetched, transformed); });
      transformed.close();
    });
    run_copies(widths.storers, [&] { store_all(work, transformed, output); });
  });
}

}  // namespace pipeline
