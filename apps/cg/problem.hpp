#pragma once

#include <cstdint>
#include <string>

#include <bsp/runtime/world.hpp>

#include "cg/matrix.hpp"

// Generates or loads the linear system that bsp-cg solves.

namespace apps::cg {

/// The five-point Laplacian on a `side` x `side` grid. Does not communicate.
[[nodiscard]] Matrix poisson_matrix(const bsp::World& world, std::int64_t side);

/// Collective. Throws Refusal unless the matrix is square and symmetric, with a positive diagonal.
[[nodiscard]] Matrix load_matrix(bsp::World& world, const std::string& path);

/// Collective: this rank's part of a vector, stored as one column or one row. Throws Refusal.
[[nodiscard]] Eigen::VectorXd load_vector(bsp::World& world, const std::string& path,
                                          const Rows& rows);

/// A times a vector of ones: a right-hand side whose solution is known.
[[nodiscard]] Eigen::VectorXd row_sums(const Matrix& matrix);

}  // namespace apps::cg
