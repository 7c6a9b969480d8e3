#include "assay/base/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <system_error>
#include <utility>

namespace assay {
namespace {

namespace fs = std::filesystem;
using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

/// Small enough to stay in the processor's cache.
constexpr std::size_t piece_size = std::size_t{1} << 17U;
/// A `Location` cannot point further.
constexpr std::size_t largest_text = std::size_t{4'000} * 1'000'000;

[[noreturn]] void fail(std::string_view verb, const std::string& path, int code = errno) {
  throw InputError(fmt::format("cannot {} {}: {}", verb, path, std::generic_category().message(code)));
}

void require_utf8_start(std::string_view start, const std::string& path) {
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) {
    throw InputError(fmt::format("{} is in UTF-16; save it as UTF-8", path));
  }
  if (start.substr(0, 16).contains('\0')) {
    throw InputError(fmt::format(
        "{} is not UTF-8 text: is it a workbook, an archive other than gzip, or in UTF-16?", path));
  }
}

/// Standard output or error, if `path` is `-` or names the file behind one of them.
std::optional<int> standard_stream(const std::string& path) {
  if (path == "-") return STDOUT_FILENO;
  struct stat named{};
  if (::stat(path.c_str(), &named) != 0) return std::nullopt;
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat held{};
    if (::fstat(descriptor, &held) == 0 && held.st_dev == named.st_dev && held.st_ino == named.st_ino)
      return descriptor;
  }
  return std::nullopt;
}

/// Devices, pipes and files that the caller has opened for us must be written to rather than replaced.
bool is_stream(const std::string& path) {
  std::error_code ignored;
  return standard_stream(path) || path.starts_with("/dev/fd/") || path.starts_with("/proc/self/fd/") ||
         fs::is_other(path, ignored);
}

File open_stream(const std::string& path) {
  // A copy of the descriptor shares its position, so what is printed later comes after.
  const std::optional<int> descriptor = standard_stream(path);
  return {descriptor ? ::fdopen(::dup(*descriptor), "wb") : std::fopen(path.c_str(), "ab"), std::fclose};
}

using Produce = std::function<void(const WritePiece&)>;

void write_all(File file, const Produce& produce, const std::string& path) {
  if (!file) fail("write", path);
  produce([&](std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), file.get()) != text.size()) fail("write", path);
  });
  if (std::fflush(file.get()) != 0) fail("write", path);
  if (!is_stream(path) && fsync(fileno(file.get())) != 0) fail("write", path);
}

/// A new file beside the one at `path`, which is removed unless it takes that one's place.
class Draft {
 public:
  explicit Draft(const std::string& path) : path_(path) {
    std::error_code fault;
    target_ = fs::weakly_canonical(path, fault);
    if (fault) fail("write", path, fault.value());
    if (!target_.has_filename() || fs::is_directory(target_, fault)) fail("write", path, EISDIR);
    if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) fail("write", path);
    for (int attempt = 0; !file_; ++attempt) {
      draft_ = target_.parent_path() / fmt::format(".assay-{}-{}.tmp", getpid(), attempt);
      file_.reset(std::fopen(draft_.c_str(), "wbx"));
      if (!file_ && errno != EEXIST) fail("write", path);
    }
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    if (!draft_.empty()) unlink(draft_.c_str());
  }

  void commit(const Produce& produce) {
    std::error_code fault;
    if (const auto old = fs::status(target_, fault); !fault)
      fs::permissions(draft_, old.permissions(), fault);
    write_all(std::move(file_), produce, path_);
    if (std::rename(draft_.c_str(), target_.c_str()) != 0) fail("write", path_);
    draft_.clear();
  }

 private:
  std::string path_;
  fs::path target_;
  fs::path draft_;
  File file_{nullptr, std::fclose};
};

}  // namespace

TextFile::TextFile(const std::string& path)
    : path_(path == "-" ? "standard input" : path),
      file_(
          path == "-" ? gzdopen(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "rb") : gzopen(path.c_str(), "rbe"),
          gzclose) {
  if (!file_) fail("read", path_);
  // zlib reads straight into a piece that is at least twice its buffer.
  gzbuffer(file_.get(), piece_size / 2);
}

bool TextFile::is_compressed() const {
  return gzdirect(file_.get()) == 0;
}

bool TextFile::read_more(std::string& text) {
  const std::size_t kept = text.size();
  text.resize(kept + piece_size);
  const int count = gzread(file_.get(), text.data() + kept, piece_size);
  int fault = Z_OK;
  gzerror(file_.get(), &fault);
  if (fault == Z_ERRNO) fail("read", path_);
  if (fault != Z_OK)
    throw InputError(
        fmt::format("{} is gzipped, but {}", path_, fault == Z_BUF_ERROR ? "cut off" : "damaged"));
  text.resize(kept + count);
  if (std::exchange(at_start_, false)) {
    const std::string_view start = std::string_view(text).substr(kept);
    require_utf8_start(start, path_);
    if (start.starts_with(byte_order_mark)) text.erase(kept, byte_order_mark.size());
  }
  return count > 0;
}

std::shared_ptr<const Source> read_text(const std::string& path) {
  Source source{.name = path};
  const auto require_room = [&](std::uintmax_t size) {
    if (size > largest_text) throw InputError(fmt::format("{} is larger than 4 GB", path));
  };
  // A pipe has no size beforehand.
  std::error_code no_size;
  if (const std::uintmax_t size = fs::file_size(path, no_size); !no_size) require_room(size);
  for (TextFile file(path); file.read_more(source.text);) require_room(source.text.size());
  if (!source.text.contains('\n')) std::ranges::replace(source.text, '\r', '\n');
  return std::make_shared<const Source>(std::move(source));
}

void write_whole(const std::string& path, std::string_view text) {
  write_in_pieces(path, [&](const WritePiece& write) { write(text); });
}

void write_in_pieces(const std::string& path, const Produce& produce) {
  if (is_stream(path)) {
    write_all(open_stream(path), produce, path);
  } else {
    Draft(path).commit(produce);
  }
}

void check_writable(const std::string& path) {
  if (!is_stream(path)) {
    const Draft trial(path);
  } else if (!standard_stream(path) && access(path.c_str(), W_OK) != 0) {
    fail("write", path);
  }
}

}  // namespace assay
