#pragma once

#include <array>
#include <optional>

#include "io/fields.hpp"

// What the names of an edge list's columns say about them.

namespace apps::io {

/// The fields that hold an edge's source and target, counted from 0.
using Places = std::array<std::size_t, 2>;

/// The columns with a name such as "source" or "From node id", in order.
[[nodiscard]] std::vector<std::size_t> source_columns(const Fields& names);
/// Likewise for "target" or "to".
[[nodiscard]] std::vector<std::size_t> target_columns(const Fields& names);

/// Whether pandas, R or a spreadsheet calls its row numbers so: "", "Unnamed: 0", "index".
[[nodiscard]] bool names_row_numbers(std::string_view name);

/// Whether it is a usual name for something that is no vertex, such as "weight" or "time".
[[nodiscard]] bool names_an_attribute(std::string_view name);

/// Whether the two differ in one letter or digit alone, as "node_1" and "node_2", or "u" and "v".
[[nodiscard]] bool are_a_pair(std::string_view a, std::string_view b);

}  // namespace apps::io
