#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "assay/campaign/inquiry.hpp"
#include "assay/campaign/luck.hpp"
#include "assay/model/run_store.hpp"

namespace assay {

/// Keeps an old log from vouching for a system that has changed since. A second inquiry sees only the new
/// runs, and must bear out each verdict before it stands. If the new runs differ from the logged ones, the
/// second inquiry takes over.
class Retest {
 public:
  /// `fresh` has seen no run of the system. `alphabet` must outlive the retest.
  Retest(std::unique_ptr<Inquiry> fresh, const Alphabet& alphabet, std::string log_path);

  void add_logged(const Run& run);
  void add_fresh(const Run& run, std::span<const Stake> stakes);

  Inquiry& inquiry() { return *fresh_; }
  std::size_t logged_steps() const { return logged_steps_; }
  /// Whether its inquiry should plan the next batch.
  bool leads() const { return !is_finished_ && (change_ || fresh_steps_ < wanted_steps_); }
  bool has_taken_over() const { return change_.has_value(); }
  /// Its inquiry has nothing left to ask.
  void finish() { is_finished_ = true; }
  /// The first inquiry has nothing left to ask, and has found this. Returns whether the retest now leads.
  bool review(const Findings& findings);
  /// The findings that stand.
  Findings amended(Findings findings);

 private:
  void remember(const Run& run);
  void compare();
  void compare(const Findings& all, const Findings& fresh);
  std::size_t least_steps() const;

  std::unique_ptr<Inquiry> fresh_;
  const Alphabet& alphabet_;
  std::string log_path_;
  RunStore beginnings_;  ///< Of the logged runs, then of the fresh ones.
  std::size_t logged_beginnings_ = 0;
  LuckTest luck_;
  std::size_t logged_steps_ = 0;
  std::size_t fresh_steps_ = 0;
  std::size_t compared_at_ = 0;
  std::size_t wanted_steps_ = 0;
  bool was_settled_ = false;  ///< By the log alone.
  bool is_finished_ = false;
  std::optional<std::string> change_;  ///< Why the log is no evidence, in a sentence.
};

/// Whether it has a verdict, if only `undecided`.
bool is_judged(const Result& result);
bool is_decided(const Result& result);
/// Takes back a verdict, and all that would suggest one.
void withhold(Result& result, std::string reason);

}  // namespace assay
