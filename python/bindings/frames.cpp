#include <fmt/compile.h>
#include <fmt/format.h>

#include <array>
#include <cmath>

#include "assay/base/text.hpp"
#include "assay/formats/events/times.hpp"
#include "assay/formats/frame.hpp"
#include "bindings.hpp"

namespace assay::python {
namespace {

std::string_view text_in(nb::handle text) {
  Py_ssize_t size = 0;
  const char* const bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (bytes == nullptr) throw nb::python_error();
  return {bytes, static_cast<std::size_t>(size)};
}

template <class Number>
void append_number(std::string& text, Number number) {
  std::array<char, 32> digits{};
  text.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), number));
}

/// The usual kinds of value, without a call to Python. A whole float is spelled as an integer.
bool append_plain_value(std::string& text, PyObject* value) {
  if (PyUnicode_CheckExact(value)) {
    const std::string_view cell = text_in(value);
    if (cell.contains('\0')) return false;
    text += trimmed(cell);
  } else if (PyFloat_Check(value)) {
    if (const double number = PyFloat_AS_DOUBLE(value); !std::isnan(number))
      append_number(text, number + 0.0);
  } else if (PyLong_CheckExact(value)) {
    int overflow = 0;
    const long long number = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (overflow != 0) return false;
    append_number(text, number);
  } else if (PyBool_Check(value)) {
    text += value == Py_True ? "True" : "False";
  } else {
    return value == Py_None;
  }
  return true;
}

void read_cells(nb::handle source, std::size_t column, std::size_t first, std::size_t last,
                Frame::Cells& cells) {
  const nb::gil_scoped_acquire gil;
  const auto block = nb::cast<nb::tuple>(source.attr("block")(column, first, last));
  const auto zone = nb::cast<std::optional<std::string>>(block[1]);
  const nb::object spell = source.attr("cell");
  for (const nb::handle value : nb::cast<nb::list>(block[0])) {
    if (!zone) {
      if (!append_plain_value(cells.text, value.ptr())) cells.text += trimmed(text_in(spell(value)));
    } else if (const auto nanoseconds = nb::cast<std::int64_t>(value); nanoseconds != INT64_MIN) {
      append_date(cells.text, nanoseconds);
      cells.text += *zone;
    }
    cells.ends.push_back(cells.text.size());
  }
}

}  // namespace

std::shared_ptr<const Frame> python_frame(nb::handle source) {
  return std::make_shared<const Frame>(
      nb::cast<std::vector<std::string>>(source.attr("names")), nb::cast<bool>(source.attr("has_header")),
      nb::cast<std::size_t>(source.attr("rows")), std::bind_front(read_cells, source));
}

}  // namespace assay::python
