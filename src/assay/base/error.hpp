#pragma once

#include <cstdint>
#include <memory>
#include <source_location>
#include <stdexcept>
#include <string>

namespace assay {

/// A file or a command-line argument, kept so that errors can quote it.
struct Source {
  std::string name;
  std::string text;
};

/// A byte offset in a source.
struct Location {
  std::shared_ptr<const Source> source;
  std::uint32_t offset = 0;
};

/// Bad usage or a bad file: exit status 2.
class InputError : public std::runtime_error {
 public:
  explicit InputError(const std::string& message) : std::runtime_error(message) {}
  /// Reads `name:line:column: message`, then the line and a caret.
  InputError(const Location& where, const std::string& message);
};

/// The system under test died, hung or broke the protocol: exit status 4.
class SystemError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A fault in assay itself.
class InternalError : public std::logic_error {
 public:
  explicit InternalError(const char* broken_invariant,
                         std::source_location where = std::source_location::current());
};

}  // namespace assay

/// Checked in every build: a wrong answer costs more than the test does.
#define ASSAY_ASSERT(invariant) ((invariant) ? void() : throw ::assay::InternalError(#invariant))
