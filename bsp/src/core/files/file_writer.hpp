#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include <bsp/core/function_ref.hpp>

// The system calls behind every file that bsp writes. Failures throw std::system_error.

namespace bsp::detail {

/// What an output path resolves to.
struct Destination {
  [[nodiscard]] static Destination of(const std::string& path);

  /// The path with symbolic links resolved, including a link whose target does not exist yet.
  std::filesystem::path path;
  /// A pipe, a device or an open descriptor. It is written to, and never replaced.
  bool is_stream = false;
  /// This process's descriptor, for a path such as /dev/stdout. Otherwise -1.
  int descriptor = -1;
};

/// Runs `step` with SIGPIPE and SIGXFSZ blocked, so that a closed pipe or `ulimit -f` makes a write
/// fail instead of ending the process. It changes no handler, and restores the thread's signal
/// mask.
void without_write_signals(FunctionRef<void()> step);

/// A descriptor that is open for writing. It does not buffer.
class FileWriter {
 public:
  FileWriter() = default;
  /// `flags` are those of open() other than the access mode.
  FileWriter(const std::filesystem::path& path, int flags);
  FileWriter(FileWriter&& other) noexcept;
  FileWriter& operator=(FileWriter&& other) noexcept;
  ~FileWriter();

  /// Opens a destination that is a stream. For a named pipe without a reader, it waits if
  /// `waits_for_reader` is set, and otherwise throws.
  [[nodiscard]] static FileWriter to_stream(const Destination& destination, bool waits_for_reader);

  [[nodiscard]] bool is_open() const { return descriptor_ >= 0; }
  /// Whether `path` names the open file.
  [[nodiscard]] bool is_at(const std::filesystem::path& path) const;

  /// False if another writer has the lock. On a file system without locks it is always true.
  [[nodiscard]] bool try_lock() const;
  /// Copies the mode and the ACL of `model`, if it exists, and its owner and group where permitted.
  void copy_permissions(const std::filesystem::path& model) const;
  void truncate() const;
  void write(std::string_view text) const;
  /// Calls fsync. A network file system may not report that it is full before this call.
  void flush() const;
  void close();
  /// Leaves the descriptor open, and so the file locked, until the process ends.
  void keep_open() { descriptor_ = -1; }

 private:
  int descriptor_ = -1;
  bool shares_standard_output_ = false;
};

}  // namespace bsp::detail
