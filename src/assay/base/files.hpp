#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "assay/base/error.hpp"

struct gzFile_s;  // NOLINT(readability-identifier-naming): the name is zlib's.

namespace assay {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// A UTF-8 file or pipe, read piece by piece. It drops a byte-order mark and refuses UTF-16 and binary data.
/// It may be gzipped, and `-` is standard input.
class TextFile {
 public:
  explicit TextFile(const std::string& path);

  /// Adds the next piece to `text`; false if there was none.
  bool read_more(std::string& text);
  bool is_compressed() const;

 private:
  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  bool at_start_ = true;
};

/// The whole of a `TextFile`, named by its path.
std::shared_ptr<const Source> read_text(const std::string& path);

/// Replaces the file in one move, so that a failure leaves what was there before.
void write_whole(const std::string& path, std::string_view text);

using WritePiece = std::function<void(std::string_view)>;
/// The same for a text that `produce` makes piece by piece.
void write_in_pieces(const std::string& path, const std::function<void(const WritePiece&)>& produce);

/// Throws now the `InputError` that `write_whole` would throw later. It leaves nothing behind.
void check_writable(const std::string& path);

}  // namespace assay
