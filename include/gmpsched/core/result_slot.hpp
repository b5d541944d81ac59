// Carries a function's result, of any type, from one goroutine to another.
#pragma once

#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

namespace gmpsched::core {

template <class Result>
class result_slot {
 public:
  void fill(auto& function) { value_.emplace(function()); }
  Result take() { return std::move(*value_); }

 private:
  std::optional<std::remove_cv_t<Result>> value_;
};

template <class Result>
  requires std::is_reference_v<Result>
class result_slot<Result> {
 public:
  void fill(auto& function) {
    auto&& referent = function();
    address_ = std::addressof(referent);
  }

  Result take() { return static_cast<Result>(*address_); }

 private:
  std::remove_reference_t<Result>* address_ = nullptr;
};

template <>
class result_slot<void> {
 public:
  static void fill(auto& function) { function(); }
  static void take() {}
};

template <class Function>
using result_of = std::invoke_result_t<std::decay_t<Function>&>;

}  // namespace gmpsched::core
