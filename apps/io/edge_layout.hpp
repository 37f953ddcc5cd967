#pragma once

#include <span>
#include <string>

#include "io/column_names.hpp"
#include "io/table_start.hpp"

namespace apps::io {

/// The user's choice of the source's and the target's column: each a name, or a number from 1.
using ColumnChoice = std::optional<std::array<std::string, 2>>;

/// How the rows of an edge list are to be read.
struct EdgeLayout {
  /// The first rows, within the TableStart. Empty if the file has none.
  std::span<const Line> rows;
  char separator = blanks;
  /// One for each field of a row, or none. An empty one stands above row names.
  Fields names;
  Places places{0, 1};
  /// Whether the user or the names have said that these columns hold edges.
  bool is_certain = false;
};

/// The result refers to `table`. Throws bsp::FileError if the heading leaves the columns in doubt.
[[nodiscard]] EdgeLayout find_edge_layout(const TableStart& table, const ColumnChoice& choice,
                                          const std::string& path);

/// Whether the first fields of `rows` count up in ones from 0 or 1.
[[nodiscard]] bool are_numbered(std::span<const Line> rows, char separator);

/// Whether the second field of each of the numbered `rows` is another number of at most
/// `last_vertex`, as in a path, a ring or a tree that is listed by source.
[[nodiscard]] bool lead_to_each_other(std::span<const Line> rows, char separator,
                                      std::uint64_t last_vertex);

}  // namespace apps::io
