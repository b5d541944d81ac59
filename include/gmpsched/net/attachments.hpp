// A descriptor's places in pollers: one for each scheduler whose goroutines have waited on it. So a
// waiter never depends on another scheduler, which may be busy, stopped or gone.
#pragma once

#include <memory>
#include <mutex>
#include <system_error>
#include <utility>

#include "gmpsched/core/library_call.hpp"
#include "gmpsched/core/spin_lock.hpp"
#include "gmpsched/os/sanitizer.hpp"

namespace gmpsched::net::detail {

// The caller keeps the descriptor open during every call.
class attachments {
 public:
  // A place in the poller of the scheduler that it was made on.
  struct entry {
    std::weak_ptr<core::poll_registry> owner = core::current_worker()->home->registry;
    core::poll_registry* registry = owner.lock().get();  // for that scheduler's goroutines
    core::poll_slot* slot = nullptr;
    std::unique_ptr<entry> next;
  };

  // Inside the library. Returns false if the descriptor is not attached to `home`.
  bool want(core::runtime& home, unsigned readiness) noexcept {
    std::unique_lock lock(lock_);
    const entry* const own = find(home.registry);
    lock.unlock();
    if (own != nullptr) {
      own->registry->want(*own->slot, readiness);
    }
    return own != nullptr;
  }

  // Inside the library, where nothing may be allocated or freed. So `spare` brings a new entry, and
  // leaves with what is to be freed: that entry if unused, or else those of dead schedulers.
  std::errc attach(core::runtime& home, int fd, core::poll_listener& listener,
                   std::unique_ptr<entry>& spare) noexcept {
    const std::lock_guard lock(lock_);
    if (find(spare->owner) != nullptr) {
      return {};
    }
    const core::poll_registration registration = home.watch(fd, listener);
    if (registration.slot == nullptr) {
      return registration.error;
    }
    spare->slot = registration.slot;
    move_front(spare, first_);
    for (std::unique_ptr<entry>* link = &first_; *link != nullptr;) {
      if ((*link)->owner.expired()) {
        move_front(*link, spare);
      } else {
        link = &(*link)->next;
      }
    }
    return {};
  }

  // Outside the library, once nobody else uses the descriptor.
  void detach_all() noexcept {
    for (; first_ != nullptr; first_ = std::move(first_->next)) {
      if (const std::shared_ptr<core::poll_registry> registry = first_->owner.lock()) {
        const core::library_call call(core::mobility::stays);
        registry->remove(*first_->slot);
      }
    }
  }

  // In a forked child, which shares the kernel's side of those pollers with its parent.
  void forget_all() noexcept {
    os::ignore_leak(first_.release());
    std::construct_at(&lock_);
  }

 private:
  // By owner, because a new scheduler can have the address of a dead one.
  [[nodiscard]] const entry* find(const std::weak_ptr<core::poll_registry>& owner) const noexcept {
    const entry* found = first_.get();
    while (found != nullptr &&
           (found->owner.owner_before(owner) || owner.owner_before(found->owner))) {
      found = found->next.get();
    }
    return found;
  }

  static void move_front(std::unique_ptr<entry>& from, std::unique_ptr<entry>& to) noexcept {
    std::unique_ptr<entry> moved = std::move(from);
    from = std::exchange(moved->next, std::move(to));
    to = std::move(moved);
  }

  std::unique_ptr<entry> first_;
  core::spin_lock lock_;  // before the poller's locks
};

}  // namespace gmpsched::net::detail
