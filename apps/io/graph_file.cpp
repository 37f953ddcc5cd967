#include "io/graph_file.hpp"

#include <fmt/format.h>

#include "common/application.hpp"
#include "io/fields.hpp"
#include "io/matrix_market.hpp"

namespace apps::io {
namespace {

bool starts_with_matrix_banner(SharedText& text) {
  std::string_view line;
  while (text.next_line(line) && (is_blank(line) || is_comment(line))) {
    if (is_matrix_banner(line)) return true;
  }
  return false;
}

GraphShare read_adjacency_matrix(bsp::World& world, const std::string& path) {
  const auto [header, entries] = read_matrix_market(world, path);
  if (header.rows != header.columns) {
    throw Refusal(
        fmt::format("{}:{}: a graph's matrix is square, but this one has {} rows and {} columns",
                    path, header.end.lines_before, header.rows, header.columns));
  }
  GraphShare share{.edges = {}, .declared_vertices = static_cast<std::uint64_t>(header.rows)};
  for (const auto& [row, column, value] : entries) {
    // A zero in a dense matrix means no edge. In a sparse file it is an edge of weight zero.
    if (header.is_dense && value == 0) continue;
    const Edge edge{static_cast<std::uint64_t>(row) + 1, static_cast<std::uint64_t>(column) + 1};
    share.edges.push_back(edge);
    if (header.symmetry != Symmetry::general) share.edges.push_back({edge.target, edge.source});
  }
  return share;
}

}  // namespace

GraphShare read_graph(bsp::World& world, const std::string& path, const ColumnChoice& columns) {
  bool is_matrix = false;
  std::ignore = open_shared_text(
      world, path, [&](SharedText& text) { is_matrix = starts_with_matrix_banner(text); });
  if (!is_matrix) return {.edges = read_edge_list(world, path, columns)};
  if (columns)
    throw Refusal(path + ": --columns is for edge lists, but this is a Matrix Market file");
  return read_adjacency_matrix(world, path);
}

}  // namespace apps::io
