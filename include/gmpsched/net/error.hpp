// The network's errors, and how a call that reports one becomes a call that throws it.
#pragma once

#include <cerrno>
#include <string>
#include <string_view>
#include <system_error>
#include <type_traits>

#include "gmpsched/core/errors.hpp"

namespace gmpsched::net {

// What `std::errc` has no name for.
enum class errc {
  closed = 1,  // also equals std::errc::bad_file_descriptor
  bad_host,    // these three also equal std::errc::invalid_argument
  bad_port,
  bad_path,
  host_not_found,
  lookup_try_again,
  lookup_failed,
};

namespace detail {

class error_category final : public std::error_category {
 public:
  [[nodiscard]] const char* name() const noexcept override { return "gmpsched::net"; }

  [[nodiscard]] std::string message(int value) const override {
    switch (static_cast<errc>(value)) {
      case errc::closed:
        return "the socket is closed";
      case errc::bad_host:
        return "the host must be a name, an IPv4 address, or an IPv6 address in brackets";
      case errc::bad_port:
        return "the address must end in a colon and a port from 0 to 65535";
      case errc::bad_path:
        return "the path of a Unix socket is empty or too long";
      case errc::host_not_found:
        return "no such host";
      case errc::lookup_try_again:
        return "the name lookup failed for now";
      case errc::lookup_failed:
        return "the name lookup failed";
    }
    return "unknown error";
  }

  [[nodiscard]] std::error_condition default_error_condition(int value) const noexcept override {
    switch (static_cast<errc>(value)) {
      case errc::closed:
        return std::errc::bad_file_descriptor;
      case errc::bad_host:
      case errc::bad_port:
      case errc::bad_path:
        return std::errc::invalid_argument;
      default:
        return {value, *this};
    }
  }
};

}  // namespace detail

// Never destroyed, so that sockets work in static destructors.
[[gnu::visibility("default")]] inline const std::error_category& error_category() noexcept {
  union immortal {
    immortal() noexcept : category() {}
    ~immortal() {}  // NOLINT(modernize-use-equals-default): that would be deleted
    detail::error_category category;
  };
  static const immortal instance;
  return instance.category;
}

inline std::error_code make_error_code(errc error) noexcept {
  return {static_cast<int>(error), error_category()};
}

namespace detail {

// Turns the result of a system call on one of our sockets into `error`. Returns whether it is good.
inline bool succeeded(long result, std::error_code& error) noexcept {
  if (result >= 0) [[likely]] {
    error.clear();
  } else if (result == -EBADF) {
    error = make_error_code(errc::closed);
  } else {
    error.assign(static_cast<int>(-result), std::generic_category());
  }
  return result >= 0;
}

// The same for a call that returns a count, which is 0 on an error.
inline std::size_t count_of(long result, std::error_code& error) noexcept {
  return succeeded(result, error) ? static_cast<std::size_t>(result) : 0;
}

// What a call was doing, for its exception.
struct action {
  const char* verb = "";
  const std::string_view* address = nullptr;
};

[[noreturn, gnu::noinline, gnu::cold]] inline void raise(std::error_code error, action failed) {
  std::string what = std::string("gmpsched: ") + failed.verb;
  if (failed.address != nullptr) {
    what += " \"";
    for (const char letter : *failed.address) {
      what += letter != '\0' ? std::string_view(&letter, 1) : "\\0";
    }
    what += '"';
  }
  if (error == std::errc::timed_out) {
    throw timed_out(what);
  }
  throw std::system_error(error, what);
}

// Calls `function(error)`, and throws the error if there is one.
template <class Function>
auto or_throw(action attempted, Function function) {
  std::error_code error;
  const auto check = [&] {
    if (error) [[unlikely]] {
      raise(error, attempted);
    }
  };
  if constexpr (std::is_void_v<decltype(function(error))>) {
    function(error);
    check();
  } else {
    auto result = function(error);
    check();
    return result;
  }
}

}  // namespace detail
}  // namespace gmpsched::net

template <>
struct std::is_error_code_enum<gmpsched::net::errc> : std::true_type {};
