#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace bsp {

/// A file that replaces `path` only once it is whole. Every failure throws FileError.
/// Make it before the work that fills it, so that a bad path is refused at once.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  /// Without a `commit`, leaves `path` as it was.
  ~OutputFile();

  void write(std::string_view text);
  void commit();

 private:
  void open();
  void discard() noexcept;
  [[noreturn]] void fail() const;

  std::string path_;
  std::string target_;  // path_, with links followed
  std::string draft_;   // empty for a device or a pipe, which is written in place
  std::FILE* file_ = nullptr;
};

}  // namespace bsp
