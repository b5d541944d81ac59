#include "settings.hpp"

#include <charconv>
#include <cstdint>
#include <stdexcept>

namespace gateway {
namespace {

std::uint32_t number(const std::string& option, const std::string& text, std::uint32_t least) {
  std::uint32_t value = 0;
  const char* const end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || rest != end || value < least) {
    throw std::invalid_argument(option + " takes a whole number from " + std::to_string(least) +
                                " to " + std::to_string(UINT32_MAX) + ", not '" + text + "'");
  }
  return value;
}

void set(settings& config, const std::string& option, const std::string& value) {
  using std::chrono::milliseconds;
  if (option == "--listen") {
    config.listen = value;
  } else if (option == "--upstream") {
    config.upstream = value;
  } else if (option == "--limit") {
    config.limit = number(option, value, 1);
  } else if (option == "--queue-timeout") {
    config.queue_timeout = milliseconds(number(option, value, 0));
  } else if (option == "--upstream-timeout") {
    config.upstream_timeout = milliseconds(number(option, value, 1));
  } else if (option == "--read-timeout") {
    config.client.read = milliseconds(number(option, value, 1));
  } else if (option == "--write-timeout") {
    config.client.write = milliseconds(number(option, value, 1));
  } else if (option == "--idle-timeout") {
    config.idle_timeout = milliseconds(number(option, value, 1));
  } else if (option == "--grace") {
    config.grace = milliseconds(number(option, value, 0));
  } else {
    throw std::invalid_argument("there is no option " + option);
  }
}

}  // namespace

settings parse_settings(std::span<char* const> arguments) {
  settings config;
  for (std::size_t i = 0; i < arguments.size(); i += 2) {
    const std::string option = arguments[i];
    if (i + 1 == arguments.size()) {
      throw std::invalid_argument("expected an option and its value, but found only " + option);
    }
    set(config, option, arguments[i + 1]);
  }
  return config;
}

}  // namespace gateway
