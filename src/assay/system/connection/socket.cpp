#include <fmt/format.h>

#include <boost/asio/connect.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <charconv>

#include "assay/base/error.hpp"
#include "assay/system/connection.hpp"
#include "assay/system/connection/stream.hpp"

namespace assay {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;
using std::chrono::milliseconds;

class Socket final : public Connection {
 public:
  Socket(const std::string& host, const std::string& port, Patience patience)
      : patience_(std::move(patience)) {
    error_code outcome = asio::error::timed_out;
    asio::async_connect(socket_, tcp::resolver(context_).resolve(host, port),
                        [&](const error_code& error, const tcp::endpoint&) { outcome = error; });
    for (Deadline deadline(patience_); !context_.stopped() && deadline.slice().count() > 0;) {
      context_.run_for(deadline.slice());
    }
    if (outcome) throw boost::system::system_error(outcome);
    socket_.set_option(tcp::no_delay(true));
    socket_.non_blocking(true);
  }

  ~Socket() override {
    error_code error;
    if (socket_.shutdown(tcp::socket::shutdown_send, error)) return;
    // Some servers never hang up, and nothing depends on it.
    const Patience brief{Patience::moment};
    std::string ignored;
    for (Deadline deadline(brief);
         deadline.slice().count() > 0 && receive(ignored, Deadline::longest_slice);) {
      ignored.clear();
    }
  }

  bool send(std::string_view bytes) override { return send_at_once(socket_, bytes); }
  bool receive(std::string& bytes, milliseconds wait) override { return reader_.receive(bytes, wait); }

  std::string abandon() override {
    socket_.close();
    return {};
  }

 private:
  Patience patience_;
  asio::io_context context_{1};
  tcp::socket socket_{context_};
  Reader<tcp::socket> reader_{context_, socket_};
};

bool is_port(std::string_view text) {
  std::uint16_t port = 0;
  const auto [end, fault] = std::from_chars(text.begin(), text.end(), port);
  return fault == std::errc() && end == text.end();
}

}  // namespace

std::unique_ptr<Connection> tcp_connection(const std::string& address, Patience patience) try {
  const std::size_t colon = address.rfind(':');
  if (colon == 0 || colon == std::string::npos || address.contains('/') ||
      !is_port(address.substr(colon + 1))) {
    throw InputError(fmt::format("[[--connect]] takes HOST:PORT, such as localhost:9000, not `{}`", address));
  }
  std::string host = address.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return std::make_unique<Socket>(host, address.substr(colon + 1), std::move(patience));
} catch (const boost::system::system_error& error) {
  throw SystemError(fmt::format("cannot connect to {}: {}", address, error.code().message()));
}

}  // namespace assay
