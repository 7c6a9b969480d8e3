#pragma once

#include <functional>
#include <string>

#include "assay/model/alphabet.hpp"
#include "assay/model/run.hpp"

namespace assay {

/// What a line of a trace file lists.
enum class TraceKind {
  mdp,    ///< The initial output, then inputs and outputs in turn.
  mealy,  ///< Inputs and outputs in turn. Runs start with `blank_output`.
  chain,  ///< Outputs alone. Every step's input is `chain_input`.
};

/// An output with no propositions.
inline constexpr std::string_view blank_output = "&";
inline constexpr std::string_view chain_input = "tick";

struct TraceOptions {
  TraceKind kind = TraceKind::mdp;
  /// An output to read as `disabled_reply`, if not empty.
  std::string disabled_output;
  /// The character between symbols, or `tab`. If empty, it is the one that the file uses.
  std::string separator;
  /// Which columns of an event log play which part, as in `run=session,output=status`.
  std::string columns;
  /// Take every line for a run of this kind, even where it looks like a title or another kind.
  bool literal = false;
  /// A file of `append_trace_line`'s: it may hold no runs, and an unterminated last line is left out.
  bool is_log = false;
  std::function<void(const std::string&)> warn = [](const std::string&) {};
  /// Called now and then. It may throw, to end the reading.
  std::function<void()> poll = [] {};
};

/// Passes on the runs of a `Recording` of one file.
void read_traces(const std::string& path, const TraceOptions& options, Alphabet& alphabet,
                 const std::function<void(const Run&)>& consume);

/// Adds one run and a newline to `text`. `read_traces` gets every symbol back as it was.
void append_trace_line(std::string& text, const Run& run, const Alphabet& alphabet);

}  // namespace assay
