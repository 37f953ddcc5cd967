#pragma once

#include <Eigen/Core>

#include <bsp/distribution/distribution.hpp>
#include <bsp/runtime/world.hpp>

#include "common/processor.hpp"

namespace apps::matmul {

/// A two-dimensional process grid, over which an n x n matrix is distributed as one tile per rank.
struct Grid {
  /// Collective.
  Grid(bsp::World& world, std::size_t n);

  /// This rank's tile of the matrix whose elements `element(row, column)` gives.
  [[nodiscard]] Eigen::MatrixXd tile(double (*element)(std::size_t, std::size_t)) const;

  bsp::Distribution rows;
  bsp::Distribution columns;
  /// The ranks in this rank's row of the grid, and those in its column.
  bsp::World row;
  bsp::World column;
};

/// Collective: this rank's tile of A B, by SUMMA. For each panel of A's columns and B's rows, the
/// owners broadcast along the grid's rows and columns, and all multiply.
[[nodiscard]] Eigen::MatrixXd multiply(Grid& grid, const Eigen::MatrixXd& a,
                                       const Eigen::MatrixXd& b,
                                       Processor processor = Processor::cpu);

/// The built-in matrices, with elements from -1 to 1.
[[nodiscard]] double element_of_a(std::size_t row, std::size_t column);
[[nodiscard]] double element_of_b(std::size_t row, std::size_t column);

}  // namespace apps::matmul
