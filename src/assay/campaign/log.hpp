#pragma once

#include <cstddef>
#include <exception>
#include <functional>
#include <span>
#include <string>

#include "assay/campaign/append_file.hpp"
#include "assay/campaign/stake_book.hpp"
#include "assay/system/job_queue.hpp"

namespace assay {

/// A trace file that gets each run as it ends, and beside it the stakes, written before each run starts.
/// Together they rebuild a campaign, wherever it was killed.
class Log final : public Recorder {
 public:
  using Warn = std::function<void(const std::string&)>;
  /// The run is null if it may have started but is not in the log.
  using Consume = std::function<void(const Run*, std::span<const Stake>)>;

  /// Throws `InputError` if the files cannot be written, or another campaign has them.
  Log(const std::string& path, Warn warn);
  ~Log() override;

  /// Passes on what the log holds, and readies it for more. Runs with stakes come in the order in which they
  /// started. Call it once, before any new run.
  void replay(Alphabet& alphabet, const Consume& consume);

  const std::string& path() const { return runs_.path(); }
  bool is_empty() const { return runs_.size() == 0; }
  std::size_t run_count() const { return run_count_; }
  /// How many campaigns have used it before this one.
  std::size_t sittings() const { return book_.sittings; }

  void starting(const Job& job) override;
  void finished(const Job& job, const Transcript& transcript) override;

 private:
  void read_book();
  void make_ready();
  void append(AppendFile& file, std::string_view bytes);

  AppendFile runs_;
  AppendFile stakes_;
  Warn warn_;
  StakeBook book_;
  Fingerprint fingerprint_;     ///< Of the log's whole lines.
  std::size_t whole_size_ = 0;  ///< Of those lines in the file.
  bool lacks_last_newline_ = false;
  bool has_foreign_book_ = false;
  std::size_t book_size_ = 0;  ///< Of the sound part of the stakes, in the file.
  std::size_t run_count_ = 0;
  Alphabet alphabet_;  ///< The campaign's own belongs to another thread.
  std::string line_;
  std::exception_ptr write_error_;
};

}  // namespace assay
