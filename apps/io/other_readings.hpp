#pragma once

#include <cstdint>
#include <string>

#include "io/edge_layout.hpp"

namespace apps::io {

/// A summary of all edges of a file except the first, whose row may be a header of counts.
struct LaterEdges {
  std::uint64_t count = 0;
  std::uint64_t least_id = ~std::uint64_t{0};
  std::uint64_t largest_id = 0;
};

/// Detects files that parse as an edge list but may be something else, such as an adjacency matrix
/// or a METIS file, which differ only in their shape. Returns a message that says what the file may
/// be and what to do about it, or an empty string.
[[nodiscard]] std::string find_other_reading(const TableStart& table, const EdgeLayout& layout,
                                             const LaterEdges& later);

}  // namespace apps::io
