// The bytes that a call reads into or writes from. Both types are views, made implicitly.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <ranges>
#include <span>
#include <string_view>
#include <type_traits>

namespace gmpsched::net {
namespace detail {

template <class T>
concept byte_like =
    std::same_as<T, char> || std::same_as<T, unsigned char> || std::same_as<T, signed char> ||
    std::same_as<T, char8_t> || std::same_as<T, std::byte>;

template <class Range>
concept byte_range = std::ranges::contiguous_range<Range> && std::ranges::sized_range<Range> &&
                     byte_like<std::ranges::range_value_t<Range>>;

}  // namespace detail

// NOLINTBEGIN(bugprone-forwarding-reference-overload): a buffer is no range, so copies are safe

class mutable_buffer {
 public:
  mutable_buffer(void* data, std::size_t size) noexcept : data_(data), size_(size) {}

  template <detail::byte_range Range>
    requires std::convertible_to<decltype(std::ranges::data(std::declval<Range&>())), void*>
  mutable_buffer(Range&& bytes) noexcept
      : mutable_buffer(std::ranges::data(bytes), std::ranges::size(bytes)) {}

  [[nodiscard]] void* data() const noexcept { return data_; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }

 private:
  void* data_;
  std::size_t size_;
};

class const_buffer {
 public:
  const_buffer(const void* data, std::size_t size) noexcept
      : data_(static_cast<const char*>(data)), size_(size) {}

  // A built-in array of `char`, such as a literal, is text: it ends at its first NUL.
  template <detail::byte_range Range>
  const_buffer(Range&& bytes) noexcept
      : const_buffer(std::ranges::data(bytes), std::ranges::size(bytes)) {
    if constexpr (std::is_array_v<std::remove_cvref_t<Range>> &&
                  std::same_as<std::ranges::range_value_t<Range>, char>) {
      size_ = std::min(size_, std::string_view(data_, size_).find('\0'));
    }
  }

  template <class Text>
    requires std::same_as<std::remove_cvref_t<Text>, const char*> ||
             std::same_as<std::remove_cvref_t<Text>, char*>
  const_buffer(Text&& text) noexcept : const_buffer(std::string_view(text)) {}

  [[nodiscard]] const char* data() const noexcept { return data_; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }

 private:
  const char* data_;
  std::size_t size_;
};

// NOLINTEND(bugprone-forwarding-reference-overload)

// Pieces for one vectored write, such as a `std::vector<std::string>`. Each must outlive the
// iteration, so a range that makes strings on the fly is refused.
template <class Range>
concept buffer_sequence =
    std::ranges::forward_range<const Range> &&
    std::convertible_to<std::ranges::range_reference_t<const Range>, const_buffer> &&
    (std::is_lvalue_reference_v<std::ranges::range_reference_t<const Range>> ||
     std::ranges::borrowed_range<std::ranges::range_reference_t<const Range>> ||
     std::same_as<std::ranges::range_reference_t<const Range>, const_buffer>);

}  // namespace gmpsched::net
