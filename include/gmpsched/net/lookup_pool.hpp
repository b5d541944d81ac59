// Runs name lookups, which block and cannot be interrupted, away from their callers.
//
// The threads are plain ones, not goroutines inside `blocking`. A lookup may be shared by several
// schedulers and outlast them all, and one that hangs must not hold up a scheduler's shutdown.
#pragma once

#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "gmpsched/core/fork.hpp"
#include "gmpsched/core/helper_thread.hpp"
#include "gmpsched/sync/chan.hpp"
#include "gmpsched/sync/mutex.hpp"

namespace gmpsched::net {

// Gives the numeric hosts of a name, best first, or sets the error. It may block, and is called on
// several threads at once.
using lookup_function =
    std::function<std::vector<std::string>(const std::string& name, std::error_code& error)>;

namespace detail {

class lookup_pool : public std::enable_shared_from_this<lookup_pool> {
 public:
  lookup_pool(lookup_function function, std::size_t max_threads)
      : function_(std::move(function)), max_threads_(max_threads) {}

  std::vector<std::string> look_up(const std::string& name, std::error_code& error) {
    fork_.on_first_use_in_child([this] { std::construct_at(&books_); });
    const std::shared_ptr<lookup> shared = join(name, error);
    if (shared == nullptr) {
      return {};
    }
    shared->done.recv();
    if (shared->exception) {
      std::rethrow_exception(shared->exception);
    }
    error = shared->error;
    return shared->hosts;
  }

 private:
  // Owned by its callers and its thread, so one that all have given up before its turn is dropped.
  struct lookup {
    chan<void> done;
    std::vector<std::string> hosts;
    std::error_code error;
    std::exception_ptr exception;
  };

  using table = std::map<std::string, std::weak_ptr<lookup>>;

  struct books {
    mutex lock;
    table unfinished;
    std::deque<table::iterator> queued;
    std::size_t threads = 0;
  };

  std::shared_ptr<lookup> join(const std::string& name, std::error_code& error) {
    const std::lock_guard lock(books_.lock);
    auto place = books_.unfinished.find(name);
    if (place == books_.unfinished.end()) {
      if (error = add_thread(); error) {
        return nullptr;
      }
      place = enqueue(name);
    }
    std::shared_ptr<lookup> shared = place->second.lock();
    if (shared == nullptr) {
      place->second = shared = std::make_shared<lookup>();
    }
    return shared;
  }

  table::iterator enqueue(const std::string& name) {
    // While every thread hangs, what callers have given up must not pile up.
    while (!books_.queued.empty() && books_.queued.front()->second.expired()) {
      books_.unfinished.erase(books_.queued.front());
      books_.queued.pop_front();
    }
    const auto place = books_.unfinished.try_emplace(name).first;
    try {
      books_.queued.push_back(place);
    } catch (...) {
      books_.unfinished.erase(place);
      throw;
    }
    return place;
  }

  // Fails only if there is no thread at all.
  std::error_code add_thread() {
    try {
      if (books_.threads < max_threads_) {
        core::start_helper_thread([pool = shared_from_this()] { pool->serve(); }).detach();
        ++books_.threads;
      }
    } catch (const std::system_error& refusal) {
      return books_.threads == 0 ? refusal.code() : std::error_code();
    }
    return {};
  }

  void serve() noexcept {
    std::unique_lock lock(books_.lock);
    while (!books_.queued.empty()) {
      const table::iterator place = books_.queued.front();
      books_.queued.pop_front();
      const std::shared_ptr<lookup> shared = place->second.lock();
      if (shared != nullptr) {
        lock.unlock();
        try {
          shared->hosts = function_(place->first, shared->error);
        } catch (...) {
          shared->exception = std::current_exception();
        }
        lock.lock();
        shared->done.close();
      }
      books_.unfinished.erase(place);
    }
    --books_.threads;
  }

  const lookup_function function_;
  const std::size_t max_threads_;
  core::fork_watch fork_;
  books books_;
};

}  // namespace detail
}  // namespace gmpsched::net
