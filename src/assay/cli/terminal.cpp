#include "assay/cli/terminal.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>

#include "assay/base/error.hpp"
#include "assay/base/messages.hpp"
#include "assay/base/text.hpp"
#include "assay/campaign/status.hpp"

namespace assay::cli {
namespace {

std::atomic<bool> was_interrupted = false;

void write_error(const std::string& text) {
  std::fputs(text.c_str(), stderr);
}

/// A line that wraps could not be overwritten.
std::size_t line_width() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col - 1 : 79;
}

}  // namespace

Terminal::Terminal() : shows_progress_(::isatty(STDERR_FILENO) != 0) {}

Callbacks Terminal::callbacks() {
  return {.warn = [this](const std::string& message) { tell("warning: " + message); },
          .progress = [this](const Status& status) { show(status); },
          .interrupted = [] { return was_interrupted.load(); }};
}

void Terminal::catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = [](int) { was_interrupted = true; };
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // `timeout` sends its SIGTERM twice, so only Ctrl-C can be insisted on.
    action.sa_flags = signal == SIGINT ? static_cast<int>(SA_RESTART | SA_RESETHAND) : SA_RESTART;
    struct sigaction before{};
    ::sigaction(signal, &action, &before);
    if (signal == SIGHUP && before.sa_handler == SIG_IGN) ::sigaction(signal, &before, nullptr);  // nohup
  }
}

std::optional<std::string> Terminal::read_line() {
  std::string line;
  for (int byte = std::getchar(); byte != '\n'; byte = std::getchar()) {
    if (byte == EOF) return line.empty() ? std::nullopt : std::optional(line);
    line += static_cast<char>(byte);
  }
  return line;
}

void Terminal::print(std::string_view text) {
  clear_progress();
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw InputError("cannot write to standard output");
  }
}

void Terminal::tell(std::string_view message) {
  clear_progress();
  write_error("assay: " + printable(with_options_spelled(message)) + "\n");
}

void Terminal::show(const Status& status) {
  if (!shows_progress_) return;
  std::string line = std::to_string(status.steps);
  if (status.steps_at_most > 0) line += fmt::format(" of at most {}", status.steps_at_most);
  line += " steps";
  if (status.progress.states > 0) line += fmt::format(", {} states", status.progress.states);
  if (const auto& estimate = status.progress.estimate) {
    line +=
        fmt::format(", value {:.3g} ({:.3g} to {:.3g})", estimate->value, estimate->lower, estimate->upper);
  }
  write_error("\r" + line.substr(0, line_width()) + "\x1b[K");
  has_progress_line_ = true;
}

void Terminal::clear_progress() {
  if (has_progress_line_) write_error("\r\x1b[K");
  has_progress_line_ = false;
}

}  // namespace assay::cli
