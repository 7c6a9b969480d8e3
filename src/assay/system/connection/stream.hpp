#pragma once

#include <array>
#include <boost/asio/buffer.hpp>
#include <boost/asio/io_context.hpp>
#include <chrono>
#include <string>
#include <string_view>
#include <utility>

namespace assay {

/// Reads a stream piece by piece. A read that finds nothing in time stays pending for the next call.
template <class Stream>
class Reader {
 public:
  Reader(boost::asio::io_context& context, Stream& stream) : context_(context), stream_(stream) {}

  bool receive(std::string& bytes, std::chrono::milliseconds wait) {
    if (!pending_ && !ended_) {
      pending_ = true;
      stream_.async_read_some(boost::asio::buffer(piece_),
                              [this](const boost::system::error_code& error, std::size_t size) {
                                pending_ = false;
                                ended_ = error.failed();
                                size_ = size;
                              });
    }
    context_.restart();
    const auto end = std::chrono::steady_clock::now() + wait;
    while (pending_ && context_.run_one_until(end) > 0) {
    }
    bytes.append(piece_.data(), std::exchange(size_, 0));
    return !ended_;
  }

 private:
  boost::asio::io_context& context_;
  Stream& stream_;
  std::array<char, 4096> piece_{};
  std::size_t size_ = 0;
  bool pending_ = false;
  bool ended_ = false;
};

template <class Stream>
bool send_at_once(Stream& stream, std::string_view bytes) {
  boost::system::error_code error;
  return stream.write_some(boost::asio::buffer(bytes), error) == bytes.size();
}

}  // namespace assay
