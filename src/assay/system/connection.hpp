#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "assay/system/deadline.hpp"

namespace assay {

/// A stream of bytes to and from a system. Its destructor closes the system's input and waits for its end.
class Connection {
 public:
  virtual ~Connection() = default;

  /// Never blocks. False if the system has stopped reading.
  virtual bool send(std::string_view bytes) = 0;
  /// Appends what arrives within `wait`. False if nothing more can arrive.
  virtual bool receive(std::string& bytes, std::chrono::milliseconds wait) = 0;
  /// Ends a system that has failed. Returns what else is known of the failure, as lines to add to a message.
  virtual std::string abandon() = 0;
};

/// Runs a shell command in a process group of its own, with `ASSAY_INDEX` set. The group does not outlive it.
std::unique_ptr<Connection> child_connection(const std::string& command, std::size_t index,
                                             Patience patience);

/// `address` is `HOST:PORT`.
std::unique_ptr<Connection> tcp_connection(const std::string& address, Patience patience);

}  // namespace assay
