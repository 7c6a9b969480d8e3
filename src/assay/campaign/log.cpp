#include "assay/campaign/log.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <map>
#include <unordered_map>
#include <utility>

#include "assay/base/error.hpp"
#include "assay/formats/traces.hpp"

namespace assay {
namespace {

/// Of the whole lines among the first `count` bytes.
Fingerprint fingerprint_lines(const AppendFile& file, std::size_t count) {
  Fingerprint lines;
  Fingerprint all;
  file.read(count, [&](std::string_view piece) {
    const std::size_t whole = piece.rfind('\n') + 1;
    all.add(piece.substr(0, whole));
    if (whole > 0) lines = all;
    all.add(piece.substr(whole));
  });
  return lines;
}

/// The log has runs in the order in which they ended, which favours short ones. This undoes that.
class StartOrder {
 public:
  StartOrder(const std::vector<StakedRun>& bets, const Log::Consume& consume)
      : bets_(bets), consume_(consume) {
    for (std::size_t bet = 0; bet < bets.size(); ++bet) {
      if (bets[bet].run) bet_on_run_[*bets[bet].run] = bet;
    }
    release();
  }

  void add(std::size_t place, const Run& run) {
    const auto found = bet_on_run_.find(place);
    if (found == bet_on_run_.end()) return consume_(&run, {});
    held_[found->second] = run;
    release();
  }

 private:
  void release() {
    for (; next_ < bets_.size() && (!bets_[next_].run || held_.contains(next_)); ++next_) {
      const auto run = held_.extract(next_);
      consume_(run ? &run.mapped() : nullptr, bets_[next_].stakes);
    }
  }

  const std::vector<StakedRun>& bets_;
  const Log::Consume& consume_;
  std::unordered_map<std::size_t, std::size_t> bet_on_run_;
  std::map<std::size_t, Run> held_;  ///< By bet.
  std::size_t next_ = 0;
};

}  // namespace

Log::Log(const std::string& path, Warn warn)
    : runs_(path),
      stakes_(path + ".stakes"),
      warn_(std::move(warn)),
      fingerprint_(fingerprint_lines(runs_, runs_.size())) {
  read_book();
}

Log::~Log() {
  if (stakes_.size() == 0) std::remove(stakes_.path().c_str());
}

void Log::read_book() {
  std::string text;
  stakes_.read(stakes_.size(), [&](std::string_view piece) { text += piece; });
  std::optional<StakeBook> book = parse_stake_book(text, stakes_.path(), fingerprint_.bytes);
  if (book && book->log.bytes <= fingerprint_.bytes &&
      fingerprint_lines(runs_, book->log.bytes) == book->log) {
    book_ = std::move(*book);
  } else if (fingerprint_.bytes > 0) {
    warn_(fmt::format("{} does not match {}, so its runs train the model but count towards no test", path(),
                      stakes_.path()));
  }
}

void Log::replay(Alphabet& alphabet, const Consume& consume) {
  if (runs_.size() > 0 && fingerprint_.bytes == 0 && book_.sittings == 0) {
    throw InputError(path() + " is not a log: it has no whole line");
  }
  StartOrder order(book_.bets, consume);
  if (runs_.size() > 0) {
    read_traces(path(), {.is_log = true, .warn = warn_}, alphabet,
                [&](const Run& run) { order.add(run_count_++, run); });
  }
  // Only now is it certain that the file is a log, and ours to change.
  stakes_.shorten(book_.sound_size);
  runs_.shorten(fingerprint_.bytes);
  if (stakes_.size() == 0) stakes_.append(stake_book_header);
  stakes_.append(sitting_line);
  book_.bets = {};
  alphabet_.inputs = alphabet.inputs;
  alphabet_.measures = alphabet.measures;
}

void Log::starting(const Job& job) {
  append(stakes_, stake_lines(job.number, job.experiment.stakes));
}

void Log::finished(const Job& job, const Transcript& transcript) {
  line_.clear();
  append_trace_line(line_, to_run(transcript, alphabet_), alphabet_);
  fingerprint_.add(line_);
  if (!job.experiment.stakes.empty()) append(stakes_, logged_line(job.number, run_count_, fingerprint_));
  append(runs_, line_);
  ++run_count_;
}

void Log::append(AppendFile& file, std::string_view bytes) {
  // A failed write may have left half a line, which is harmless only while it is the last.
  if (write_error_) std::rethrow_exception(write_error_);
  try {
    file.append(bytes);
  } catch (...) {
    write_error_ = std::current_exception();
    throw;
  }
}

}  // namespace assay
