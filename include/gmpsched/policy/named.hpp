// What every policy has: an axis and a name.
#pragma once

#include <concepts>
#include <string_view>

namespace gmpsched::policy {

template <class Policy, class Axis>
concept named_on = std::same_as<typename Policy::axis, Axis> && requires {
  { Policy::name } -> std::convertible_to<std::string_view>;
};

}  // namespace gmpsched::policy
