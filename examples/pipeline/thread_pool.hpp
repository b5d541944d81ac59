// The same work without gmpsched: each thread takes a document through all three steps.
#pragma once

#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <future>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <system_error>
#include <vector>

#include "document.hpp"
#include "job.hpp"
#include "store.hpp"

namespace pipeline {

class blocking_client {
 public:
  blocking_client() : socket_(::socket(AF_INET, SOCK_STREAM, 0)) { check(socket_, "socket"); }
  blocking_client(const blocking_client&) = delete;
  blocking_client& operator=(const blocking_client&) = delete;
  ~blocking_client() { ::close(socket_); }

  void connect(const std::string& address) const {
    const std::size_t colon = address.rfind(':');
    addrinfo hints{};
    hints.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV;
    hints.ai_family = AF_INET;
    addrinfo* found = nullptr;
    if (::getaddrinfo(address.substr(0, colon).c_str(), address.substr(colon + 1).c_str(), &hints,
                      &found) != 0) {
      throw std::invalid_argument("not an IPv4 address and a port: " + address);
    }
    const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owned(found, ::freeaddrinfo);
    check(::connect(socket_, found->ai_addr, found->ai_addrlen), "connect");
  }

  [[nodiscard]] document fetch(std::uint32_t id) const {
    document item{.id = id};
    check(::send(socket_, &id, sizeof id, MSG_NOSIGNAL), "send");
    for (auto rest = std::as_writable_bytes(std::span(item.values)); !rest.empty();) {
      const ssize_t count = ::recv(socket_, rest.data(), rest.size(), 0);
      check(count, "recv");
      if (count == 0) {
        throw std::runtime_error("the origin hung up");
      }
      rest = rest.subspan(static_cast<std::size_t>(count));
    }
    return item;
  }

 private:
  static void check(ssize_t result, const char* call) {
    if (result < 0) {
      throw std::system_error(errno, std::generic_category(), call);
    }
  }

  int socket_;
};

inline void run_thread_pool(job& work, const store& output, std::size_t threads) {
  std::vector<std::future<void>> pool(threads);
  for (std::future<void>& thread : pool) {
    thread = std::async(std::launch::async, [&] {
      const blocking_client client;
      client.connect(work.origin_address());
      while (const auto id = work.begin_next()) {
        document item = client.fetch(*id);
        transform(item);
        output.write(item);
        work.finish_one();
      }
    });
  }
  for (std::future<void>& thread : pool) {
    thread.get();
  }
}

}  // namespace pipeline
