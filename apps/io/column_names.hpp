#pragma once

#include <array>
#include <optional>

#include "io/fields.hpp"

// Heuristics that infer the role of an edge list's columns from their names.

namespace apps::io {

/// The fields that hold an edge's source and target, counted from 0.
using Places = std::array<std::size_t, 2>;

/// The columns with a name such as "source" or "From node id", in order.
[[nodiscard]] std::vector<std::size_t> source_columns(const Fields& names);
/// The columns with a name such as "target" or "to", in order.
[[nodiscard]] std::vector<std::size_t> target_columns(const Fields& names);

/// Whether pandas, R or a spreadsheet gives this name to its row numbers: "", "Unnamed: 0",
/// "index".
[[nodiscard]] bool names_row_numbers(std::string_view name);

/// Whether this is a common name for an edge attribute, such as "weight" or "time".
[[nodiscard]] bool names_an_attribute(std::string_view name);

/// Whether the two differ in exactly one character, as "node_1" and "node_2", or "u" and "v" do.
[[nodiscard]] bool are_a_pair(std::string_view a, std::string_view b);

}  // namespace apps::io
