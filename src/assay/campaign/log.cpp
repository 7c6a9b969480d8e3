#include "assay/campaign/log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <map>
#include <unordered_map>
#include <utility>

#include "assay/base/error.hpp"
#include "assay/base/files.hpp"
#include "assay/formats/traces.hpp"

namespace assay {
namespace {

/// Passes on each whole line as it was written, without the byte-order mark and the carriage return that an
/// editor may have added, and where it ends in the file. Returns what follows the last.
std::string read_lines(const AppendFile& file,
                       const std::function<void(std::string_view, std::size_t)>& consume) {
  std::string line;
  std::size_t end = 0;
  file.read(file.size(), [&](std::string_view piece) {
    for (std::size_t length = 0; (length = piece.find('\n') + 1) > 0; piece.remove_prefix(length)) {
      line += piece.substr(0, length);
      const bool is_first = std::exchange(end, end + line.size()) == 0;
      if (is_first && line.starts_with(byte_order_mark)) line.erase(0, byte_order_mark.size());
      if (line.ends_with("\r\n")) line.erase(line.size() - 2, 1);
      consume(line, end);
      line.clear();
    }
    line += piece;
  });
  return line;
}

bool begins_with(const AppendFile& file, const Fingerprint& beginning) {
  Fingerprint lines;
  read_lines(file, [&](std::string_view line, std::size_t) {
    if (lines.bytes < beginning.bytes) lines.add(line);
  });
  return lines == beginning;
}

/// Copies what is about to be cut from a file to a new one beside it, and returns that one's path.
std::string set_aside(const AppendFile& file, std::size_t from, const char* suffix) {
  std::string path = file.path() + suffix;
  while (std::filesystem::exists(path)) path += suffix;
  std::string text;
  file.read(file.size(), [&](std::string_view piece) {
    const std::size_t skipped = std::min(from, piece.size());
    from -= skipped;
    text += piece.substr(skipped);
  });
  write_whole(path, text);
  return path;
}

std::string file_name(const std::string& path) {
  if (path == "-") throw InputError("[[--log]] needs a file, since it is read as well as written");
  return path;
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
    : runs_(file_name(path)), stakes_(path + ".stakes"), warn_(std::move(warn)) {
  read_book();
}

Log::~Log() {
  if (stakes_.size() == 0) std::remove(stakes_.path().c_str());
}

void Log::read_book() {
  const std::string rest = read_lines(runs_, [&](std::string_view line, std::size_t end) {
    fingerprint_.add(line);
    whole_size_ = end;
  });
  std::string text;
  std::vector<std::size_t> line_ends;
  text += read_lines(stakes_, [&](std::string_view line, std::size_t end) {
    text += line;
    line_ends.push_back(end);
  });

  // Some editors drop the last newline. The fingerprint tells that from a line that was cut off.
  Fingerprint completed = fingerprint_;
  completed.add(rest + '\n');
  std::optional<StakeBook> book;
  if (!rest.empty()) book = parse_stake_book(text, stakes_.path(), completed.bytes);
  lacks_last_newline_ = book && book->log == completed;
  if (lacks_last_newline_) {
    fingerprint_ = completed;
  } else {
    book = parse_stake_book(text, stakes_.path(), fingerprint_.bytes);
    has_foreign_book_ = !book || !begins_with(runs_, book->log);
  }
  if (has_foreign_book_) return;
  book_ = std::move(*book);
  const auto sound_lines = std::ranges::count(std::string_view(text).substr(0, book_.sound_size), '\n');
  book_size_ = sound_lines == 0 ? 0 : line_ends[sound_lines - 1];
}

void Log::replay(Alphabet& alphabet, const Consume& consume) {
  const auto refuse = [&](std::string_view cause) {
    throw InputError(fmt::format(
        "{} is not a log of assay's: {}. Name another file, and give runs from elsewhere with [[--traces]].",
        path(), cause));
  };
  if (lacks_last_newline_) {
    runs_.append("\n");
    whole_size_ = runs_.size();
  }
  if (runs_.size() > whole_size_ && book_.sittings == 0) refuse("its last line has no end");
  StartOrder order(book_.bets, consume);
  bool has_steps = false;
  bool has_other_separator = false;
  if (!is_empty()) {
    read_traces(path(), {.separator = ",", .is_log = true, .warn = warn_}, alphabet, [&](const Run& run) {
      has_steps = has_steps || !run.steps.empty();
      has_other_separator =
          has_other_separator ||
          (!has_steps && alphabet.outputs[run.initial].find_first_of(";\t") != std::string::npos);
      order.add(run_count_++, run);
    });
    const bool is_ours = book_.log.bytes > 0 || (book_.sittings > 0 && !has_other_separator);
    if (!has_steps && !is_ours) refuse("no line has steps with commas between them");
  }
  // Only now is it certain that the file is a log, and ours to change.
  make_ready();
  book_.bets = {};
  alphabet_.inputs = alphabet.inputs;
  alphabet_.measures = alphabet.measures;
}

void Log::make_ready() {
  if (has_foreign_book_ && !is_empty()) {
    const std::string copy = set_aside(stakes_, 0, ".old");
    warn_(fmt::format(
        "{} does not match its stakes, so its runs train the model but count towards no test. The "
        "stakes are kept as {}",
        path(), copy));
  }
  if (runs_.size() > whole_size_) {
    warn_(fmt::format("the last line of {} has no end, so it may be cut off. It is left out, and kept as {}",
                      path(), set_aside(runs_, whole_size_, ".cut")));
  }
  stakes_.shorten(book_size_);
  runs_.shorten(whole_size_);
  if (stakes_.size() == 0) stakes_.append(stake_book_header);
  stakes_.append(sitting_line);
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
