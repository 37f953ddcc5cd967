#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include <unistd.h>

#include <bsp/core/bytes.hpp>

#include "core/files/file_writer.hpp"

namespace bsp::detail {

/// A ledger that is being written. It stays locked until the process ends, so that a later writer
/// of the same job takes another name.
///
/// It is written in place, so that a killed job leaves what it had. If that place holds a whole
/// ledger, it is written to `partial_ledger_path`, and renamed when a context has ended well. The
/// older one is set aside until the run ends, and comes back if a later context fails.
class LedgerFile {
 public:
  /// Throws FileError for a bad path, the first time that the process uses that path. Any other
  /// failure is handled as in `write`. The file's old contents stay until the first `write`.
  explicit LedgerFile(const std::string& path);
  LedgerFile(const LedgerFile&) = delete;
  LedgerFile& operator=(const LedgerFile&) = delete;
  ~LedgerFile();

  [[nodiscard]] bool is_started() const { return is_started_; }
  [[nodiscard]] bool has_failed() const { return has_failed_; }
  [[nodiscard]] std::uint64_t supersteps() const { return supersteps_; }

  /// Appends whole lines, starting with the header. An I/O error must not end the run, so it does
  /// not throw: it warns once and writes no more.
  void write(Bytes lines, std::uint64_t superstep_count);

 private:
  /// An open, locked file.
  struct LockedFile {
    FileWriter writer;
    std::filesystem::path path;
    /// The process that created the file, or 0 if it existed. A child of fork() must not remove it.
    int maker = 0;
  };

  /// Opens and locks `path`. The result's writer is not open if another writer holds the lock.
  [[nodiscard]] static LockedFile claim(const std::filesystem::path& path);
  void open(const std::string& path, bool is_first_use);
  [[nodiscard]] bool try_numbered(const std::string& path);
  void divert_to_partial();
  void start(std::string_view lines);
  void replace_older();
  void restore_older();
  void release_unused() noexcept;
  void stop(const std::string& cause);

  std::string wanted_path_;
  int number_ = 1;
  /// The path as the user gave it, with the number inserted.
  std::string name_;
  LockedFile file_;
  /// The complete earlier ledger that `file_` is to replace, if any.
  LockedFile older_;
  /// Where the earlier ledger has been moved while `file_` has its name.
  std::filesystem::path set_aside_path_;
  pid_t process_ = getpid();
  bool is_whole_ = false;
  bool is_stream_ = false;
  bool is_started_ = false;
  bool has_failed_ = false;
  bool has_error_record_ = false;
  std::uint64_t supersteps_ = 0;
};

}  // namespace bsp::detail
