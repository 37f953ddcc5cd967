#pragma once

#include <cstdint>
#include <string>

#include <bsp/core/bytes.hpp>

namespace bsp::detail {

/// A ledger that is being written. It stays locked until the process ends, so that a later writer
/// of the same job takes another name.
class LedgerFile {
 public:
  /// Throws FileError. What the file held stays until the first `write`.
  explicit LedgerFile(const std::string& path);
  LedgerFile(const LedgerFile&) = delete;
  LedgerFile& operator=(const LedgerFile&) = delete;
  ~LedgerFile();

  [[nodiscard]] bool is_started() const { return is_started_; }
  [[nodiscard]] std::uint64_t supersteps() const { return supersteps_; }

  /// Never throws: a ledger is not worth a run. After a failure it warns once and writes no more.
  void write(Bytes lines, std::uint64_t superstep_count);

 private:
  std::string wanted_path_;
  int number_ = 1;
  std::string path_;
  int descriptor_ = -1;
  bool is_regular_ = false;
  bool is_started_ = false;
  bool has_failed_ = false;
  std::uint64_t supersteps_ = 0;
};

}  // namespace bsp::detail
