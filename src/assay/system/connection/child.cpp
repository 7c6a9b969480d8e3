#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/asio/connect_pipe.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/readable_pipe.hpp>
#include <boost/asio/writable_pipe.hpp>
#include <boost/process/v2/process.hpp>
#include <boost/process/v2/stdio.hpp>
#include <csignal>
#include <optional>

#include "assay/base/error.hpp"
#include "assay/system/connection.hpp"
#include "assay/system/connection/stream.hpp"

namespace assay {
namespace {

namespace asio = boost::asio;
namespace process = boost::process::v2;
using boost::system::error_code;
using std::chrono::milliseconds;
using Pipe = asio::posix::stream_descriptor;

constexpr milliseconds exit_poll{2};
/// Enough of standard error for a stack trace.
constexpr std::size_t kept_error_bytes = 2000;

void connect_ends(asio::io_context& context, Pipe& reading, Pipe& writing) {
  asio::readable_pipe read_end(context);
  asio::writable_pipe write_end(context);
  asio::connect_pipe(read_end, write_end);
  reading.assign(read_end.release());
  writing.assign(write_end.release());
}

/// Keeps the terminal's Ctrl-C from the child, and lets us signal all that it starts.
struct OwnSession {
  static error_code on_exec_setup(process::posix::default_launcher&, const process::filesystem::path&,
                                  const char* const*) {
    return ::setsid() < 0 ? error_code(errno, boost::system::system_category()) : error_code();
  }
};

/// Python ignores these signals, and a child would inherit that: `yes | head` would not end quietly.
struct DefaultSignals {
  static error_code on_exec_setup(process::posix::default_launcher&, const process::filesystem::path&,
                                  const char* const*) {
    for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_DFL);
    return {};
  }
};

class Child final : public Connection {
 public:
  Child(const std::string& script, Patience patience) : patience_(std::move(patience)) {
    Pipe child_output(context_);
    Pipe child_errors(context_);
    connect_ends(context_, child_input_, input_);
    connect_ends(context_, output_, child_output);
    connect_ends(context_, errors_, child_errors);
    input_.non_blocking(true);
    process::process_stdio stdio{child_input_.native_handle(), child_output.native_handle(),
                                 child_errors.native_handle()};
    child_.emplace(context_, "/bin/sh", std::vector<std::string>{"-c", script}, stdio, OwnSession{},
                   DefaultSignals{});
    group_ = child_->id();
    read_errors();
  }

  ~Child() override { end(patience_); }

  bool send(std::string_view bytes) override { return send_at_once(input_, bytes); }

  bool receive(std::string& bytes, milliseconds wait) override {
    const std::size_t before = bytes.size();
    if (!reader_.receive(bytes, wait)) return false;
    // A process that the child started can hold the pipe open after the child has died.
    if (bytes.size() == before && !is_running()) reader_.receive(bytes, exit_poll);
    return bytes.size() > before || is_running();
  }

  std::string abandon() override {
    wait_for_exit({Deadline::longest_slice});
    std::string details = is_running() ? "" : "\n" + fate();
    end({Patience::moment});
    context_.restart();
    context_.run_for(exit_poll);
    const std::size_t last = last_errors_.find_last_not_of("\r\n");
    if (last == std::string::npos) return details;
    return details + "\nThe end of its standard error:\n" + last_errors_.substr(0, last + 1);
  }

 private:
  bool is_running() {
    error_code error;
    return child_->running(error) && !error;
  }

  std::string fate() const {
    const int status = child_->native_exit_code();
    if (WIFSIGNALED(status)) return fmt::format("It was killed by signal {}.", WTERMSIG(status));
    return fmt::format("It exited with status {}.", WEXITSTATUS(status));
  }

  void read_errors() {
    errors_.async_read_some(asio::buffer(error_piece_), [this](const error_code& error, std::size_t size) {
      last_errors_.append(error_piece_.data(), size);
      last_errors_.erase(0, last_errors_.size() - std::min(last_errors_.size(), kept_error_bytes));
      if (!error) read_errors();
    });
  }

  /// It drains both pipes meanwhile, since a full one would block the child.
  template <class Condition>
  void wait_until(const Patience& patience, Condition is_met) {
    const auto keep_waiting = asio::make_work_guard(context_);
    std::string ignored;
    for (Deadline deadline(patience); !is_met() && deadline.slice().count() > 0; ignored.clear()) {
      if (!reader_.receive(ignored, exit_poll)) context_.run_for(exit_poll);
    }
  }

  void wait_for_exit(const Patience& patience) {
    wait_until(patience, [&] { return !is_running(); });
  }

  void end(const Patience& patience) {
    if (!input_.is_open()) return;
    error_code ignored;
    input_.close(ignored);  // NOLINT(bugprone-unused-return-value)
    wait_for_exit(patience);
    if (::killpg(group_, SIGTERM) != 0) return;
    wait_until({Patience::moment}, [&] { return !is_running() && ::killpg(group_, 0) != 0; });
    ::killpg(group_, SIGKILL);
    wait_for_exit({Patience::moment});
  }

  Patience patience_;
  asio::io_context context_{1};
  Pipe input_{context_};
  Pipe child_input_{context_};  ///< Held open, so that a write to a dead child raises no SIGPIPE.
  Pipe output_{context_};
  Pipe errors_{context_};
  Reader<Pipe> reader_{context_, output_};
  std::array<char, 4096> error_piece_{};
  std::string last_errors_;
  std::optional<process::process> child_;
  pid_t group_ = 0;
};

}  // namespace

std::unique_ptr<Connection> child_connection(const std::string& command, std::size_t index,
                                             Patience patience) try {
  return std::make_unique<Child>(fmt::format("export ASSAY_INDEX={}; {}", index, command),
                                 std::move(patience));
} catch (const boost::system::system_error& error) {
  throw SystemError("cannot start the system: " + error.code().message());
}

}  // namespace assay
