#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <bsp/core/error.hpp>

namespace bsp {

/// Thrown by OutputFile when the output would replace a file that must be kept.
///
///     try {
///       bsp::OutputFile output("a.mtx", {"a.mtx"});  // throws if a.mtx exists
///     } catch (const bsp::OverwriteError& error) { std::cerr << error.what() << '\n'; }
class OverwriteError : public FileError {
 public:
  using FileError::FileError;
};

/// Writes a file atomically: the text goes to a temporary file beside `path`, which replaces `path`
/// only once it is complete and on the disk.
///
///     bsp::OutputFile output("x.txt", {"a.mtx"});  // before the work, so a bad path fails early
///     output.write("42\n");
///     output.commit();
///
/// So the folder must be writable, and have room for both. The file keeps its permissions, and
/// symbolic links to it stay valid; other hard links keep the old contents. A pipe, a device or a
/// descriptor such as `/dev/stdout` or `/dev/fd/3` is written to directly. Every failure throws
/// FileError. Nothing here communicates, so in a parallel program only one rank should write a
/// given path.
///
/// The option `-o` of bsp's tools and applications follows these rules, and so does
/// `Machine::save`.
class OutputFile {
 public:
  /// What is going to be written, which decides what the output may replace.
  enum class Content : std::uint8_t {
    /// Anything but a ledger. It may replace any file that is neither a ledger nor an input.
    other,
    /// A ledger. It may replace only an empty file or another ledger, unless that is an input.
    ledger
  };

  /// Checks that `path` can be written, and throws FileError if not, as for a read-only file.
  /// Throws OverwriteError if `path` is one of the run's `inputs`, even through a link; if it holds
  /// a ledger and `content` is `other`; or if `content` is `ledger` and it is a non-empty file of
  /// another kind.
  explicit OutputFile(std::string path, const std::vector<std::string>& inputs = {},
                      Content content = Content::other);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  /// Unless `commit` was called, removes the temporary file and leaves a regular file at `path` as
  /// it was.
  ~OutputFile();

  /// Whether the text goes to standard output, in which case the caller should print nothing else
  /// there.
  [[nodiscard]] bool is_standard_output() const;

  /// Appends `text`, which is copied or written before the call returns. Output is buffered, so a
  /// failure may show only in a later `write` or in `commit`.
  void write(std::string_view text);
  /// Flushes the text to the disk and renames the temporary file to `path`. Call it once, last.
  /// Throws FileError if an earlier `write` failed, and repeats the constructor's check of
  /// `content`.
  void commit();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace bsp
