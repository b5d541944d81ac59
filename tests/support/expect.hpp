// Checks that any goroutine or thread may make.
//
// Catch2's assertions are not thread-safe. These only write to a ledger, which the harness hands to
// Catch2 on the test's own thread. None of them throws or parks, and each returns whether it held.
#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// Macros, because a failure has to quote the expression.
// NOLINTBEGIN(cppcoreguidelines-macro-usage)
#define EXPECT(...) \
  ::test::expect(static_cast<bool>(__VA_ARGS__), {__FILE__, __LINE__, #__VA_ARGS__})
#define EXPECT_EQ(a, b) ::test::expect_equal(a, b, {__FILE__, __LINE__, #a " == " #b})
#define EXPECT_LE(a, b) ::test::expect_ordered(a, b, {__FILE__, __LINE__, #a " <= " #b})
// NOLINTEND(cppcoreguidelines-macro-usage)

namespace test {

struct site {
  const char* file;
  int line;
  const char* expression;
};

struct ledger {
  std::size_t passed = 0;
  std::vector<std::string> failures;
};

// Returns what was recorded since the last call.
ledger take_ledger();

// Prints the ledger's failures and returns an exit status, for processes that run without Catch2.
int finish_ledger();

bool expect(bool held, const site& where);
bool fail(const site& where, const std::string& left, const std::string& right);

template <class T>
concept counting = std::integral<T> && !std::same_as<T, bool> && !std::same_as<T, char>;

template <class T>
std::string show(const T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return std::to_string(value);
  } else if constexpr (std::convertible_to<const T&, std::string_view>) {
    return '"' + std::string(std::string_view(value)) + '"';
  } else if constexpr (std::convertible_to<T, std::chrono::nanoseconds>) {
    return std::to_string(std::chrono::nanoseconds(value).count()) + " ns";
  } else if constexpr (requires { value.has_value(); }) {
    return value ? show(*value) : "nullopt";
  } else if constexpr (requires { value.begin(); }) {
    std::string text = "{";
    for (const auto& element : value) {
      text.append(" ").append(show(element));
    }
    return text + " }";
  } else {
    return "?";
  }
}

template <class A, class B>
bool expect_equal(const A& a, const B& b, const site& where) {
  bool held = false;
  if constexpr (counting<A> && counting<B>) {
    held = std::cmp_equal(a, b);
  } else {
    held = a == b;
  }
  return held ? expect(true, where) : fail(where, show(a), show(b));
}

template <class A, class B>
bool expect_ordered(const A& a, const B& b, const site& where) {
  bool held = false;
  if constexpr (counting<A> && counting<B>) {
    held = std::cmp_less_equal(a, b);
  } else {
    held = a <= b;
  }
  return held ? expect(true, where) : fail(where, show(a), show(b));
}

// Whether f throws an Exception. Any other exception passes through.
template <class Exception, class F>
bool throws(const F& f) {
  try {
    static_cast<void>(f());
  } catch (const Exception&) {
    return true;
  }
  return false;
}

// The message of the Exception that f throws.
template <class Exception, class F>
std::string message_of(const F& f) {
  try {
    static_cast<void>(f());
  } catch (const Exception& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace test
