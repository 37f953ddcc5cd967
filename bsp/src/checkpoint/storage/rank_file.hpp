#pragma once

#include <cstdint>
#include <string>

#include <bsp/core/bytes.hpp>

namespace bsp::detail {

/// One rank's access to a file that all ranks read or write parts of. It opens the file at the
/// first use. A failure is kept and not thrown, so that the rank can go on to the next collective;
/// later calls then do nothing.
class RankFile {
 public:
  enum class Mode : std::uint8_t { read, write };

  /// `is_in_process` says that all ranks share one table of descriptors.
  RankFile(std::string path, Mode mode, int rank, bool is_in_process)
      : path_(std::move(path)), mode_(mode), rank_(rank), is_in_process_(is_in_process) {}
  RankFile(const RankFile&) = delete;
  RankFile& operator=(const RankFile&) = delete;
  ~RankFile() { close(); }

  /// False after a failure.
  bool open();
  /// Gives zeros after a failure.
  void read(std::uint64_t offset, MutableBytes bytes);
  void write(std::uint64_t offset, Bytes bytes);
  void resize(std::uint64_t size_bytes);
  /// Allocates space where that helps. It is only a hint, and never fails.
  void reserve(std::uint64_t size_bytes);
  /// Waits until what this rank has written is on the disk, and closes the file.
  void flush();
  /// These are for an open file: whether it is still the one at its path, and a path that leads to
  /// it from within this process even if it is not.
  [[nodiscard]] bool is_at_its_path() const;
  [[nodiscard]] std::string path_in_process() const;
  /// Call it before each sync, so that thousands of ranks in a process need few descriptors.
  void pause() {
    if (is_in_process_) close();
  }

  /// The first failure, as in "cannot write: No space left on device". Empty if there was none.
  [[nodiscard]] const std::string& complaint() const { return complaint_; }

 private:
  void close();
  /// Keeps the message of `errno`.
  void fail();

  std::string path_;
  Mode mode_;
  int rank_;
  bool is_in_process_;
  int descriptor_ = -1;
  bool has_written_ = false;
  /// What has been written since the disk was last asked to start.
  std::uint64_t unstarted_bytes_ = 0;
  std::string complaint_;
};

}  // namespace bsp::detail
