#pragma once

#include <span>
#include <string>

#include "io/column_names.hpp"
#include "io/table_start.hpp"

// Infers the layout of an edge list from its first lines: header, separator and columns.

namespace apps::io {

/// The user's choice of the source's and the target's column: each a name, or a number from 1.
using ColumnChoice = std::optional<std::array<std::string, 2>>;

/// How the rows of an edge list are to be read.
struct EdgeLayout {
  /// The first data rows, as a view into the TableStart. Empty if the file has none.
  std::span<const Line> rows;
  char separator = blanks;
  /// The column names, one for each field of a row, or none at all. A column of row names has an
  /// empty name.
  Fields names;
  Places places{0, 1};
  /// Whether the user's choice or the column names confirm that `places` hold the edges.
  bool is_certain = false;
};

/// The result refers to `table`. Throws bsp::FileError if the header leaves the columns ambiguous.
[[nodiscard]] EdgeLayout find_edge_layout(const TableStart& table, const ColumnChoice& choice,
                                          const std::string& path);

/// Whether the first fields of `rows` count up in ones from 0 or 1.
[[nodiscard]] bool are_numbered(std::span<const Line> rows, char separator);

/// Whether the second field of each of the numbered `rows` differs from the first and does not
/// exceed `last_vertex`. The rows then look like a path, a ring or a tree that is listed by source.
[[nodiscard]] bool lead_to_each_other(std::span<const Line> rows, char separator,
                                      std::uint64_t last_vertex);

}  // namespace apps::io
