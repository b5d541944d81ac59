// The system's name service.
#pragma once

#include <netdb.h>

#include <memory>
#include <string>
#include <vector>

#include "gmpsched/os/socket_address.hpp"

namespace gmpsched::os {

enum class lookup_failure { none, not_found, try_again, other };

struct lookup_result {
  std::vector<std::string> hosts;  // numeric, best first
  lookup_failure failure = lookup_failure::none;
  int system_error = 0;  // behind `other`, if known
};

// Blocks, perhaps for many seconds, and cannot be interrupted.
inline lookup_result look_up(const std::string& name) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;  // or each address comes once for every type
  addrinfo* first = nullptr;
  lookup_result result;
  switch (::getaddrinfo(name.c_str(), nullptr, &hints, &first)) {
    case 0:
      break;
#if defined(EAI_NODATA)
    case EAI_NODATA:
#endif
    case EAI_NONAME:
      result.failure = lookup_failure::not_found;
      return result;
    case EAI_AGAIN:
      result.failure = lookup_failure::try_again;
      return result;
    case EAI_SYSTEM:
      result.system_error = errno;
      [[fallthrough]];
    default:
      result.failure = lookup_failure::other;
      return result;
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, &::freeaddrinfo);
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    result.hosts.push_back(ip_text({entry->ai_addr, entry->ai_addrlen}));
  }
  return result;
}

}  // namespace gmpsched::os
