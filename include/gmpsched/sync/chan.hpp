// Channels. Each of the three types is a copyable handle: see channel_handle.hpp for the members.
#pragma once

#include <concepts>
#include <cstddef>
#include <stdexcept>
#include <utility>

#include "gmpsched/sync/channel_handle.hpp"

namespace gmpsched {

template <class T>
class chan : public detail::channel_handle<T> {
  using handle = detail::channel_handle<T>;

 public:
  chan() : chan(0) {}

  // A template, so that a literal 0 is a capacity and not a null pointer.
  template <std::integral Integer>
  explicit chan(Integer capacity) : handle(create(capacity)) {}

  // A nil channel, which is never ready.
  chan(std::nullptr_t) noexcept : handle(nullptr) {}  // NOLINT(google-explicit-constructor)

  using handle::close;
  using handle::send;
  using handle::try_send;

  using handle::begin;
  using handle::end;
  using handle::recv;
  using handle::try_recv;

 private:
  template <class Integer>
  static auto* create(Integer capacity) {
    if (std::cmp_less(+capacity, 0)) {
      core::fail<std::invalid_argument>("gmpsched: a channel's capacity must not be negative");
    }
    return detail::channel<detail::carried<T>>::create(static_cast<std::size_t>(capacity));
  }
};

// NOLINTBEGIN(google-explicit-constructor): narrowing a channel to one direction is implicit

template <class T>
class sender : public detail::channel_handle<T> {
  using handle = detail::channel_handle<T>;

 public:
  sender(std::nullptr_t = nullptr) noexcept : handle(nullptr) {}
  sender(chan<T> channel) noexcept : handle(std::move(channel)) {}

  using handle::close;
  using handle::send;
  using handle::try_send;
};

template <class T>
class receiver : public detail::channel_handle<T> {
  using handle = detail::channel_handle<T>;

 public:
  receiver(std::nullptr_t = nullptr) noexcept : handle(nullptr) {}
  receiver(chan<T> channel) noexcept : handle(std::move(channel)) {}

  using handle::begin;
  using handle::end;
  using handle::recv;
  using handle::try_recv;
};

// NOLINTEND(google-explicit-constructor)

}  // namespace gmpsched
