#pragma once

#include <cstdint>
#include <fstream>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include <bsp/core/function_ref.hpp>
#include <bsp/runtime/world.hpp>

namespace apps::io {

/// A parse error in one line. The code that reads the lines adds the file name and line number.
class BadLine : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The position in a file of the start of a line.
struct Position {
  std::uint64_t offset_bytes = 0;
  std::uint64_t lines_before = 0;
};

/// A text file of which each rank reads its own part.
class SharedText {
 public:
  static constexpr std::size_t longest_line_bytes = std::size_t{64} << 20;

  /// Throws bsp::FileError.
  explicit SharedText(const std::string& path);

  /// Reads the next line, on this rank alone, and returns false at the end of the file. Throws
  /// BadLine. `line` excludes the LF, CRLF or CR at its end, and is valid until the next call.
  bool next_line(std::string_view& line);
  [[nodiscard]] Position position() const { return position_; }
  [[nodiscard]] std::uint64_t size_bytes() const { return size_bytes_; }

  /// Collective: divides the lines from `start` on among the ranks, in order, and calls `parse` for
  /// each of this rank's. The file's first BadLine becomes a Refusal on all ranks.
  void read_share(bsp::World& world, Position start,
                  bsp::FunctionRef<void(std::string_view)> parse);

 private:
  bool refill();

  std::string path_;
  std::ifstream file_;
  std::uint64_t size_bytes_ = 0;
  Position position_;
  std::string buffer_;
  /// The part of the buffer from `position_` on.
  std::string_view unread_;
};

/// Collective: opens `path` and runs `read_header` on every rank. Throws Refusal, also for a
/// BadLine.
[[nodiscard]] std::unique_ptr<SharedText> open_shared_text(
    bsp::World& world, const std::string& path, bsp::FunctionRef<void(SharedText&)> read_header);

}  // namespace apps::io
