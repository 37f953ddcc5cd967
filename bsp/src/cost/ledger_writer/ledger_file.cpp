#include "cost/ledger_writer/ledger_file.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <map>
#include <mutex>
#include <set>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <bsp/core/ledger_detection.hpp>
#include <bsp/core/output_file.hpp>

#include "core/system.hpp"

namespace bsp::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t nowhere = std::string_view::npos;
/// Follows the header in NAME.2.jsonl and so on, to distinguish them from ledgers that a user gave
/// such a name.
constexpr std::string_view numbered_record = "{\"record\":\"numbered\"}\n";

std::string numbered(fs::path path, int number) {
  if (number == 1) return path;
  return path.replace_extension("." + std::to_string(number) + path.extension().string());
}

/// The ledgers that this process has written. Locks alone cannot tell: some file systems have none,
/// and only a few descriptors can be kept open.
struct LedgerRegistry {
  static constexpr int most_kept_open = 32;

  std::mutex mutex;
  /// The paths as given, not made absolute, since the program may change its working directory.
  std::set<std::string> accepted_paths;
  std::map<std::string, int> last_numbers;
  int kept_open_count = 0;
  /// Older ledgers that were set aside and are to be removed at exit, each with the process that
  /// set it aside.
  std::map<fs::path, pid_t> superseded;
};

LedgerRegistry& written() {
  // Never destroyed, since a static Environment may outlive it.
  static auto* const all = new LedgerRegistry;
  return *all;
}

/// Runs at exit, for a program that exits without destroying its Environment.
void remove_superseded() {
  const std::scoped_lock lock(written().mutex);
  std::error_code ignored;
  for (const auto& [path, process] : written().superseded) {
    if (process == getpid()) fs::remove(path, ignored);
  }
}

void set_superseded(const fs::path& path, bool is_superseded) {
  [[maybe_unused]] static const int result = std::atexit(remove_superseded);
  const std::scoped_lock lock(written().mutex);
  if (is_superseded) {
    written().superseded.emplace(path, getpid());
  } else {
    written().superseded.erase(path);
  }
}

enum class Ending : std::uint8_t { none, failed, whole };

/// Whether `lines`, the last that were written, close with an "end" record, and whether that has an
/// error. A text search is safe, since quotes inside a JSON string would be escaped.
Ending ending_of(std::string_view lines) {
  const std::size_t step = lines.rfind("\n{\"step\":");
  if (step != nowhere) lines.remove_prefix(step);
  const std::size_t start = lines.rfind(R"({"record":"end")");
  const std::size_t end = lines.find('\n', start);
  if (end == nowhere) return Ending::none;
  return lines.find(R"("error":)", start) < end ? Ending::failed : Ending::whole;
}

std::string read_part(const fs::path& path, std::uintmax_t offset, std::size_t size_bytes) {
  std::string text(size_bytes, '\0');
  std::ifstream file(path, std::ios::binary);
  file.seekg(static_cast<std::streamoff>(offset)).read(text.data(), std::ssize(text));
  text.resize(file.gcount());
  return text;
}

/// Whether the file is a complete ledger. A hand-written one needs no "end" record for that.
bool holds_whole_ledger(const fs::path& path) {
  const std::string header = ledger_header(path);
  if (header.find(R"("recorder":"bsp)") == nowhere) return !header.empty();
  constexpr std::uintmax_t tail_bytes = 64 << 10;
  const std::uintmax_t size = fs::file_size(path);
  return ending_of(read_part(path, size - std::min(size, tail_bytes), tail_bytes)) == Ending::whole;
}

/// Whether a numbered name, which the user did not choose, may be written: it must be unused, or
/// hold an empty file or an earlier numbered ledger.
bool is_free_for_numbered(const fs::path& path) {
  const fs::file_status status = fs::symlink_status(path);
  if (!fs::exists(status)) return true;
  if (!fs::is_regular_file(status) || access(path.c_str(), W_OK) != 0) return false;
  const std::string header = ledger_header(path);
  return fs::is_empty(path) ||
         (!header.empty() &&
          read_part(path, header.size() + 1, numbered_record.size()) == numbered_record);
}

/// Refuses to overwrite the program's standard streams, or a file named on its command line, which
/// is probably an input.
void refuse_files_of_the_program(const std::string& path) {
  std::error_code ignored;
  for (const char* stream : {"/dev/stdin", "/dev/stdout", "/dev/stderr"}) {
    if (fs::equivalent(path, stream, ignored))
      throw OverwriteError(path, fmt::format("cannot write the ledger: it is also {}", stream));
  }
  // Only BSP_LEDGER is checked: a program that sets Options::ledger may well take the path from an
  // argument.
  const char* variable = std::getenv("BSP_LEDGER");
  if (variable == nullptr || path != variable) return;
  std::ifstream words("/proc/self/cmdline");
  for (std::string word; std::getline(words, word, '\0');) {
    if (fs::equivalent(path, word, ignored) ||
        fs::equivalent(path, word.substr(word.find('=') + 1), ignored)) {
      throw OverwriteError(
          path, "cannot write the ledger: the program is also given this file, as " + word);
    }
  }
}

void warn_safely(const std::string& message) {
  // Writing to standard error may raise a signal too: it may be the same closed pipe, or have
  // reached `ulimit -f`.
  without_write_signals([&] { warn(message); });
}

}  // namespace

LedgerFile::LedgerFile(const std::string& path) : name_(path) {
  const bool is_first_use = [&] {
    const std::scoped_lock lock(written().mutex);
    return !written().accepted_paths.contains(path);
  }();
  try {
    open(path, is_first_use);
  } catch (const std::system_error& error) {
    release_unused();
    const bool is_disk_full = error.code().value() == ENOSPC || error.code().value() == EDQUOT;
    const std::string cause = older_.writer.is_open()
                                  ? "no new file can be made beside it: " + error.code().message()
                                  : error.code().message();
    if (is_first_use && !is_disk_full) throw FileError(name_, "cannot write the ledger: " + cause);
    stop(cause);
  }
  const std::scoped_lock lock(written().mutex);
  written().accepted_paths.insert(path);
}

LedgerFile::~LedgerFile() {
  if (!is_started_) release_unused();
  if (!is_started_ || has_failed_ || process_ != getpid()) return;
  try {
    file_.writer.flush();
    if (is_whole_ && !set_aside_path_.empty()) {
      set_superseded(set_aside_path_, false);
      fs::remove(std::exchange(set_aside_path_, {}));
    }
    restore_older();
    const std::scoped_lock lock(written().mutex);
    if (!is_stream_ && written().kept_open_count++ < LedgerRegistry::most_kept_open) {
      file_.writer.keep_open();
      older_.writer.keep_open();
    } else {
      file_.writer.close();
    }
  } catch (const std::system_error& error) {
    stop(error.code().message());
  }
}

LedgerFile::LockedFile LedgerFile::claim(const fs::path& path) {
  for (;;) {
    const bool is_new = !fs::exists(path);
    FileWriter writer(path, O_CREAT);
    if (!writer.try_lock()) return {};
    // Another writer may have renamed or removed the file before releasing its lock.
    if (writer.is_at(path)) return {std::move(writer), path, is_new ? getpid() : 0};
  }
}

void LedgerFile::open(const std::string& path, bool is_first_use) {
  const Destination destination = Destination::of(path);
  is_stream_ = destination.is_stream;
  if (is_stream_) {
    file_.writer = FileWriter::to_stream(destination, is_first_use);
    return;
  }
  wanted_path_ = destination.path;
  if (fs::exists(destination.path)) {
    if (is_first_use && holds_other_than_ledger(path))
      throw OverwriteError(path, "cannot write the ledger: this file is there, and is no ledger");
    if (is_first_use) refuse_files_of_the_program(path);
    const std::scoped_lock lock(written().mutex);
    number_ = written().last_numbers[wanted_path_] + 1;
  }
  while (!try_numbered(path)) ++number_;
  if (holds_whole_ledger(file_.path)) divert_to_partial();
}

bool LedgerFile::try_numbered(const std::string& path) {
  name_ = numbered(path, number_);
  if (number_ == 1 ? holds_other_than_ledger(name_) : !is_free_for_numbered(name_)) {
    warn_safely(name_ +
                " is kept, since bsp did not choose its name; the ledger takes the next one");
    return false;
  }
  file_ = claim(Destination::of(name_).path);
  return file_.writer.is_open();
}

void LedgerFile::divert_to_partial() {
  older_ = std::exchange(file_, {});
  for (int number = 1; !file_.writer.is_open(); ++number) {
    const std::string path =
        partial_ledger_path(older_.path) + (number == 1 ? "" : std::to_string(number));
    const fs::file_status status = fs::symlink_status(path);
    if (!fs::exists(status) || (fs::is_regular_file(status) && access(path.c_str(), W_OK) == 0 &&
                                !holds_other_than_ledger(path) && !holds_whole_ledger(path)))
      file_ = claim(path);
  }
  file_.writer.copy_permissions(older_.path);
}

void LedgerFile::write(Bytes lines, std::uint64_t superstep_count) {
  supersteps_ += superstep_count;
  const bool is_first = !std::exchange(is_started_, true);
  if (has_failed_) return;
  const std::string_view text(reinterpret_cast<const char*>(lines.data()), lines.size());
  try {
    if (is_first && !is_stream_) {
      start(text);
    } else {
      file_.writer.write(text);
    }
    if (!older_.writer.is_open() || has_error_record_) return;
    const Ending ending = ending_of(text);
    is_whole_ = ending == Ending::whole;
    if (is_whole_ && set_aside_path_.empty()) replace_older();
    if (!set_aside_path_.empty()) set_superseded(set_aside_path_, is_whole_);
    has_error_record_ = ending == Ending::failed;
    if (has_error_record_) {
      restore_older();
      warn_safely(fmt::format("{} is kept; the ledger of this failed run is {}", name_,
                              file_.path.string()));
    }
  } catch (const std::system_error& error) {
    // A file with half a header is not recognised as a ledger, so the next run would refuse it.
    if (is_first && !is_stream_) std::ignore = truncate(file_.path.c_str(), 0);
    stop(error.code().message());
  }
}

void LedgerFile::start(std::string_view lines) {
  {
    const std::scoped_lock lock(written().mutex);
    int& last_number = written().last_numbers[wanted_path_];
    last_number = std::max(last_number, number_);
  }
  std::string text(lines);
  if (number_ > 1) text.insert(text.find('\n') + 1, numbered_record);
  file_.writer.truncate();
  file_.writer.write(text);
}

void LedgerFile::replace_older() {
  file_.writer.flush();
  // The program itself may have written to that path since the ledger was opened.
  if (holds_other_than_ledger(older_.path))
    throw std::system_error(EEXIST, std::generic_category());
  // The older ledger is set aside and not removed, since a later block may still fail.
  std::string aside = older_.path.string() + ".earlier";
  while (fs::exists(fs::symlink_status(aside)) && ledger_header(aside).empty()) aside += '~';
  fs::rename(older_.path, aside);
  set_aside_path_ = aside;
  fs::rename(file_.path, older_.path);
}

void LedgerFile::restore_older() {
  if (set_aside_path_.empty()) return;
  set_superseded(set_aside_path_, false);
  std::error_code ignored;
  fs::rename(older_.path, file_.path, ignored);
  fs::rename(std::exchange(set_aside_path_, {}), older_.path, ignored);
}

void LedgerFile::release_unused() noexcept {
  std::error_code ignored;
  if (file_.maker == getpid() && file_.writer.is_at(file_.path) &&
      fs::is_empty(file_.path, ignored))
    fs::remove(file_.path, ignored);
}

void LedgerFile::stop(const std::string& cause) {
  has_failed_ = true;
  restore_older();
  const bool is_diverted = older_.writer.is_open() && file_.writer.is_open();
  warn_safely(fmt::format("{}: the ledger ends here, and the run goes on: {}{}",
                          is_diverted ? file_.path.string() : name_, cause,
                          older_.writer.is_open() ? "; the earlier " + name_ + " is kept" : ""));
}

}  // namespace bsp::detail
