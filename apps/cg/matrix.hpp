#pragma once

#include <cstdint>
#include <vector>

#include <Eigen/Core>
#include <Eigen/SparseCore>

#include <bsp/distribution/distribution.hpp>

#include "io/matrix_market.hpp"

namespace apps::cg {

/// The rows [first, end) that one rank owns in a block distribution of n rows.
struct Rows {
  Rows(std::int64_t row_count, const bsp::World& world)
      : distribution(bsp::Distribution::block(row_count, world.size())),
        n(row_count),
        first(static_cast<std::int64_t>(distribution.first(world.rank()))),
        end(static_cast<std::int64_t>(distribution.first(world.rank() + 1))) {}

  bsp::Distribution distribution;
  std::int64_t n;
  std::int64_t first;
  std::int64_t end;
};

/// One rank's block of rows of a square matrix. The columns are renumbered locally: first those
/// that match its own rows, then the `ghosts`.
struct Matrix {
  /// `entries` are this rank's, sorted by row and column, with no duplicates.
  Matrix(Rows own_rows, const std::vector<io::MatrixEntry>& entries);

  Rows rows;
  /// The global numbers of the columns that this rank's rows use but other ranks own, ascending.
  std::vector<std::int64_t> ghosts;
  Eigen::SparseMatrix<double, Eigen::RowMajor> local;
  Eigen::VectorXd diagonal;

  /// Consecutive rows that all use ghosts, or that all do not.
  struct RowRun {
    Eigen::Index first;
    Eigen::Index count;
    bool uses_ghosts;
  };
  std::vector<RowRun> row_runs;
};

}  // namespace apps::cg
