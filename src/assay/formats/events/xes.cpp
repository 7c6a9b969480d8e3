#include <expat.h>
#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <memory>
#include <utility>

#include "assay/base/text.hpp"
#include "assay/formats/events/readers.hpp"

namespace assay {
namespace {

class XesReader {
 public:
  XesReader(OpenText text, EventLog& log)
      : text_(std::move(text)), log_(log), values_(log.fields().size()), is_seen_(values_.size()) {
    if (!parser_) throw std::bad_alloc();
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(parser_.get(), guarded<&XesReader::open>, guarded<&XesReader::close>);
    XML_SetStartDoctypeDeclHandler(parser_.get(), guarded<&XesReader::refuse_doctype>);
  }

  void read() {
    log_.begin_file(text_.origin);
    if (log_.columns().time == xes_columns({}).time) log_.excuse_times();
    for (bool has_more = true; has_more;) {
      parse(false);
      bytes_since_element_ += text_.unread.size();
      if (bytes_since_element_ > longest_event) fail(too_long(longest_event));
      text_.unread.clear();
      has_more = text_.file.read_more(text_.unread);
    }
    parse(true);
    const std::string& input = log_.fields()[EventLog::input_field];
    if (!input.empty() && !is_seen_[EventLog::input_field])
      throw InputError(fmt::format("{}: no event has the key '{}'", text_.origin.name, abridged(input)));
    log_.end_file();
    if (empty_traces_ > 0)
      log_.options().warn(fmt::format("{}: traces with no event were left out ({} in all)", text_.origin.name,
                                      empty_traces_));
  }

 private:
  /// An exception must not pass through expat.
  template <auto Handle, class... Arguments>
  static void guarded(void* data, Arguments... arguments) {
    XesReader& reader = *static_cast<XesReader*>(data);
    if (reader.error_) return;
    try {
      (reader.*Handle)(arguments...);
    } catch (...) {
      reader.error_ = std::current_exception();
      XML_StopParser(reader.parser_.get(), XML_FALSE);
    }
  }

  void parse(bool is_last) {
    const auto size = static_cast<int>(text_.unread.size());
    if (XML_Parse(parser_.get(), text_.unread.data(), size, is_last ? 1 : 0) == XML_STATUS_OK) return;
    if (error_) std::rethrow_exception(error_);
    fail(fmt::format("this is not well-formed XML: {}", XML_ErrorString(XML_GetErrorCode(parser_.get()))));
  }

  std::size_t line() const { return XML_GetCurrentLineNumber(parser_.get()); }
  [[noreturn]] void fail(std::string_view message) const { text_.origin.fail(line(), message); }

  /// Entities can be declared only there, so none is ever fetched or expanded.
  void refuse_doctype(const char* /*name*/, const char* system_id, const char* /*public_id*/,
                      int has_subset) const {
    if (system_id != nullptr || has_subset != 0)
      fail("XES has no DOCTYPE, and assay reads no entities: delete it");
  }

  void open(const char* tag, const char** attributes) {
    bytes_since_element_ = 0;
    if (++depth_ > deepest_event) fail(fmt::format("elements are nested more than {} deep", deepest_event));
    if (event_depth_ > 0) {
      // Those further down describe the attribute that holds them.
      if (depth_ == event_depth_ + 1) take_attribute(attributes);
      return;
    }
    std::string_view name = tag;
    name.remove_prefix(name.rfind(':') + 1);
    if (depth_ == 1 && name != "log") fail(fmt::format("XES starts with <log>, not <{}>", abridged(name)));
    if (depth_ == 2 && name == "trace") {
      is_in_trace_ = true;
      ++empty_traces_;
      is_trace_empty_ = true;
      log_.begin_run();
    } else if (name == "event") {
      if (!is_in_trace_ && log_.columns().run.empty())
        fail("this event is in no trace: say which key names its run with [[--columns run=KEY]]");
      event_depth_ = depth_;
      event_line_ = line();
      for (std::string& value : values_) value.clear();
    }
  }

  void take_attribute(const char** attributes) {
    std::string_view key;
    const char* value = "";
    for (; *attributes != nullptr; attributes += 2) {
      if (std::string_view(attributes[0]) == "key") key = attributes[1];
      if (std::string_view(attributes[0]) == "value") value = attributes[1];
    }
    for (std::size_t field = 0; field < values_.size() && !key.empty(); ++field) {
      if (key != log_.fields()[field]) continue;
      values_[field] = trimmed(value);
      is_seen_[field] = true;
    }
  }

  void close(const char* /*tag*/) {
    if (depth_ == event_depth_) {
      event_depth_ = 0;
      if (is_in_trace_ && std::exchange(is_trace_empty_, false)) --empty_traces_;
      views_.assign_range(values_);
      log_.add(views_, event_line_);
    }
    if (--depth_ == 1) is_in_trace_ = false;
  }

  OpenText text_;
  EventLog& log_;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser_{XML_ParserCreate(nullptr), XML_ParserFree};
  std::exception_ptr error_;
  std::vector<std::string> values_;  ///< By field.
  std::vector<bool> is_seen_;
  std::vector<std::string_view> views_;
  std::size_t depth_ = 0;
  std::size_t event_depth_ = 0;  ///< 0 outside an event.
  std::size_t event_line_ = 0;
  std::size_t bytes_since_element_ = 0;
  std::size_t empty_traces_ = 0;
  bool is_in_trace_ = false;
  bool is_trace_empty_ = false;
};

}  // namespace

void read_xes(OpenText text, EventLog& log) {
  XesReader(std::move(text), log).read();
}

}  // namespace assay
