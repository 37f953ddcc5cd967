#pragma once

#include <cstdint>
#include <vector>

#include <Eigen/Core>
#include <Eigen/SparseCore>

#include "common/blocks.hpp"
#include "io/matrix_market.hpp"

namespace apps::cg {

/// One rank's block of rows of a square matrix. Its columns are renumbered: first those of its own
/// rows, then the `ghosts`.
struct Matrix {
  /// `entries` are this rank's, sorted by row and column, with no duplicates.
  Matrix(const Blocks& distribution, int rank, const std::vector<io::MatrixEntry>& entries);

  Blocks rows;
  /// The columns in use that belong to other ranks' rows, in rising order.
  std::vector<std::int64_t> ghosts;
  Eigen::SparseMatrix<double, Eigen::RowMajor> local;
  Eigen::VectorXd diagonal;
};

}  // namespace apps::cg
