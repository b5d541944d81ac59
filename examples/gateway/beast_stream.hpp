// Lets Beast's synchronous functions use a gmpsched connection. Where they would block a thread,
// they park the goroutine. No io_context is involved.
#pragma once

#include <gmpsched/net.hpp>

#include <boost/asio/buffer.hpp>
#include <boost/asio/error.hpp>
#include <boost/beast/core/buffers_range.hpp>
#include <boost/beast/core/buffers_to_string.hpp>
#include <boost/beast/core/error.hpp>

#include <cstddef>
#include <span>
#include <string>
#include <system_error>

namespace gateway {

namespace beast = boost::beast;
namespace gmp = gmpsched;

// Models SyncReadStream and SyncWriteStream. gmp::cancelled passes through Beast as an exception.
class beast_stream {
 public:
  explicit beast_stream(gmp::net::conn& conn) : conn_(conn) {}

  template <class Buffers>
  std::size_t read_some(const Buffers& buffers, beast::error_code& error) {
    error = {};
    for (const boost::asio::mutable_buffer buffer : beast::buffers_range_ref(buffers)) {
      if (buffer.size() > 0) {
        std::error_code cause;
        const std::size_t count =
            conn_.read(std::span(static_cast<char*>(buffer.data()), buffer.size()), cause);
        error = count == 0 && !cause ? boost::asio::error::eof : convert(cause);
        return count;
      }
    }
    return 0;
  }

  // Beast gives each header field its own buffer. Joined, they take one system call.
  template <class Buffers>
  std::size_t write_some(const Buffers& buffers, beast::error_code& error) {
    const std::string joined = beast::buffers_to_string(buffers);
    std::error_code cause;
    const std::size_t count = conn_.write(std::string_view(joined), cause);
    error = convert(cause);
    return count;
  }

  template <class Buffers>
  std::size_t read_some(const Buffers& buffers) {
    beast::error_code error;
    const std::size_t count = read_some(buffers, error);
    return error ? throw beast::system_error(error) : count;
  }

  template <class Buffers>
  std::size_t write_some(const Buffers& buffers) {
    beast::error_code error;
    const std::size_t count = write_some(buffers, error);
    return error ? throw beast::system_error(error) : count;
  }

 private:
  static beast::error_code convert(const std::error_code& error) {
    return {error.default_error_condition().value(), beast::generic_category()};
  }

  gmp::net::conn& conn_;
};

}  // namespace gateway
