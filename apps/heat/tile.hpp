#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <bsp/runtime/world.hpp>

namespace apps::heat {

/// The geometry of one rank's part of an n x n grid. Its points are stored row by row, surrounded
/// by a ghost layer one point wide that the neighbours fill.
class Tile {
 public:
  Tile(const bsp::World& world, std::size_t n);

  /// A boundary row or column of the tile (`first`, `stride`), and where it goes in the ghost layer
  /// of the neighbour `rank` (`its_first`, `its_stride`).
  struct Edge {
    int rank;
    std::size_t count;
    std::size_t first;
    std::size_t stride;
    std::size_t its_first;
    std::size_t its_stride;
  };

  /// The rows or columns [first, end).
  struct Range {
    std::size_t first;
    std::size_t end;
  };

  [[nodiscard]] std::span<const Edge> edges() const { return edges_; }
  [[nodiscard]] std::vector<int> neighbours() const;
  /// Those whose points need nothing from a neighbour.
  [[nodiscard]] Range interior_rows() const { return interior_of(y_); }
  [[nodiscard]] Range interior_columns() const { return interior_of(x_); }
  [[nodiscard]] std::size_t rows() const { return y_.size; }
  [[nodiscard]] std::size_t columns() const { return x_.size; }
  /// The number of points, including the ghost layer.
  [[nodiscard]] std::size_t size() const { return at(rows() + 2, 0); }
  /// The index of a point. Row 0 and column 0 are in the ghost layer.
  [[nodiscard]] std::size_t at(std::size_t row, std::size_t column) const {
    return (row * (columns() + 2)) + column;
  }
  [[nodiscard]] double spacing() const { return spacing_; }

  /// Sets the inner points to sin(pi x) sin(2 pi y).
  void fill_with_wave(std::span<double> values) const;
  /// The largest difference of an inner point from that function times `amplitude`.
  [[nodiscard]] double deviation_from_wave(std::span<const double> values, double amplitude) const;

 private:
  /// The tile along one axis.
  struct Extent {
    std::size_t first;
    std::size_t size;
    /// The sizes of the tiles before and after this one, or 0 where there is none.
    std::size_t size_before;
    std::size_t size_after;
  };

  [[nodiscard]] static Extent extent(std::size_t n, int tiles, int place);
  [[nodiscard]] static Range interior_of(const Extent& extent);
  [[nodiscard]] double wave(std::size_t row, std::size_t column) const;

  double spacing_;
  int grid_columns_;
  Extent y_;
  Extent x_;
  std::vector<Edge> edges_;
};

}  // namespace apps::heat
