#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <bsp/core/error.hpp>

namespace bsp {

/// An output would replace a file that has to be kept.
class OverwriteError : public FileError {
 public:
  using FileError::FileError;
};

/// A file that replaces `path` only once it is whole and on the disk.
///
///     bsp::OutputFile output("x.mtx", {"a.mtx"});  // before the work, to refuse a bad path at
///     once output.write(solve("a.mtx")); output.commit();
///
/// The file keeps its mode and its symbolic links. A pipe, a device or a descriptor such as
/// /dev/stdout is written to, not replaced. Every failure throws FileError.
class OutputFile {
 public:
  enum class Content : std::uint8_t { other, ledger };

  /// Throws OverwriteError if `path` is one of the run's `inputs`, by whatever link; if it holds a
  /// ledger and the content is none; or if the content is a ledger and it holds something else.
  explicit OutputFile(std::string path, const std::vector<std::string>& inputs = {},
                      Content content = Content::other);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  /// Without a `commit`, leaves `path` as it was.
  ~OutputFile();

  [[nodiscard]] bool is_standard_output() const;

  void write(std::string_view text);
  void commit();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace bsp
