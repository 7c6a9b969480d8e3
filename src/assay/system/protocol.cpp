#include "assay/system/protocol.hpp"

#include <fmt/format.h>

#include <utility>

#include "assay/base/error.hpp"
#include "assay/base/files.hpp"
#include "assay/base/names.hpp"
#include "assay/base/text.hpp"
#include "assay/system/play.hpp"

namespace assay {
namespace {

constexpr std::size_t longest_reply = 1U << 20U;
constexpr std::size_t longest_error_text = 2000;
/// A system that is started again this often without a reply in between is beyond help.
constexpr std::size_t most_silent_starts = 5;
constexpr std::string_view error_reply = "!error";
constexpr std::string_view step_request = "step ";

std::string quotation(std::string_view text) {
  text = text.substr(0, text.find_first_of("\r\n"));
  return fmt::format("`{}`", abridged(text));
}

std::string_view without_line_end(std::string_view line) {
  if (line.ends_with('\n')) line.remove_suffix(1);
  while (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

class ProtocolSystem final : public System {
 public:
  ProtocolSystem(Connect connect, std::string name, Patience patience)
      : connect_(std::move(connect)),
        connection_(connect_(false)),
        name_(std::move(name)),
        patience_(std::move(patience)) {}

  std::vector<std::string> inputs() override {
    const std::string_view reply = ask("inputs");
    std::vector<std::string> names = comma_separated(reply);
    if (names.empty() || reply == disabled_reply) fail("named no inputs in its reply");
    return names;
  }

  std::string_view reset() override {
    const std::string_view reply = ask("reset");
    if (reply == disabled_reply) fail("gave `!disabled`, which only a step can get, in reply");
    return reply;
  }

  std::string_view step(std::string_view input) override { return ask(step_request, input); }

 private:
  std::string_view ask(std::string_view verb, std::string_view argument = {}) {
    if (!connection_) restart();
    request_.assign(verb).append(argument).push_back('\n');
    ++requests_;
    if (!connection_->send(request_)) fail("stopped reading before it came");
    std::string_view reply = without_line_end(receive_line());
    if (requests_ == 1 && reply.starts_with(byte_order_mark)) reply.remove_prefix(byte_order_mark.size());
    check(reply);
    starts_left_ = most_silent_starts;
    return reply;
  }

  void restart() try {
    requests_ = 0;
    --starts_left_;
    connection_ = connect_(true);
  } catch (const SystemError& error) {
    throw StartFailure(error.what());
  }

  std::string_view receive_line() {
    received_.clear();
    Deadline deadline(patience_);
    for (std::size_t searched = 0;; searched = received_.size()) {
      const std::chrono::milliseconds slice = deadline.slice();
      if (slice.count() == 0) fail_in_silence();
      if (!connection_->receive(received_, slice)) fail("ended without a reply");
      const std::size_t end = received_.find('\n', searched);
      if (end != std::string::npos) return std::string_view(received_).substr(0, end + 1);
      if (received_.size() > longest_reply) fail("sent a line of over a megabyte in reply");
    }
  }

  void check(std::string_view reply) {
    if (const std::string_view text = trimmed(reply);
        lower_case(text.substr(0, error_reply.size())) == error_reply)
      fail("reported an error in reply",
           std::string(trimmed(text.substr(error_reply.size(), longest_error_text))));
    // Left alone, a stray line would pair every later request with the wrong reply.
    if (const std::size_t next = received_.find('\n') + 1; next < received_.size()) {
      fail("sent more than one line in reply",
           fmt::format("It sent {}, then {}. Anything but replies belongs on standard error.",
                       quotation(reply), quotation(std::string_view(received_).substr(next))));
    }
    if (trimmed(reply).empty()) fail("sent an empty line in reply");
    if (!is_utf8(reply) || reply.contains('\0')) {
      fail("sent bytes that are not UTF-8 text in reply", "It sent " + quotation(reply) + ".");
    }
  }

  [[noreturn]] void fail_in_silence() {
    fail(fmt::format("took more than {:g} s to reply", patience_.timeout.count()),
         received_.empty()
             ? "Does it flush its output after each reply? If it is only slow, raise [[--timeout]]."
             : fmt::format("It sent {}, but no newline.", quotation(received_)));
  }

  [[noreturn]] void fail(std::string_view what, const std::string& more = {}) {
    const std::string message =
        fmt::format("{} {} to {} (request {}){}{}{}", name_, what, quotation(request_), requests_,
                    more.empty() ? "" : "\n", more, connection_->abandon());
    connection_.reset();
    if (starts_left_ == 0) throw StartFailure(message);
    throw SystemError(message);
  }

  Connect connect_;
  std::unique_ptr<Connection> connection_;
  std::string name_;
  Patience patience_;
  std::string request_;
  std::string received_;
  std::size_t requests_ = 0;
  std::size_t starts_left_ = 0;  ///< None until its first reply.
};

}  // namespace

std::unique_ptr<System> protocol_system(Connect connect, std::string name, Patience patience) {
  return std::make_unique<ProtocolSystem>(std::move(connect), std::move(name), std::move(patience));
}

std::string answer(System& system, std::string_view request) {
  request = without_line_end(request);
  if (request == "reset") return std::string(system.reset());
  if (request.starts_with(step_request)) return std::string(system.step(request.substr(step_request.size())));
  if (request == "inputs") return joined(system.inputs(), ",");
  return fmt::format("{} the requests are `inputs`, `reset` and `step INPUT`, not {}", error_reply,
                     quotation(request));
}

}  // namespace assay
