#pragma once

#include <string>
#include <vector>

#include "io/line_share.hpp"

namespace apps::io {

struct Line {
  std::string text;
  Position start;

  [[nodiscard]] std::uint64_t number() const { return start.lines_before + 1; }
};

/// The beginning of an edge list. Every rank reads the same lines, and so infers the same layout.
struct TableStart {
  /// Titles, column names and the first rows, without comments and blank lines.
  std::vector<Line> lines;
  /// The first and the last of the comments above `lines`, or empty.
  std::string first_comment;
  std::string last_comment;
};

/// Reads up to 1,000 lines or 256 KiB. Throws BadLine if keywords identify another file format.
[[nodiscard]] TableStart read_table_start(SharedText& text);

}  // namespace apps::io
