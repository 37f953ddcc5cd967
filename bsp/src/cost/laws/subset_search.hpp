#pragma once

#include <vector>

#include <Eigen/Core>

// Finds small sets of a matrix's columns that come close to a vector by least squares.

namespace bsp::detail {

/// Rising indices of columns.
using Subset = std::vector<Eigen::Index>;

struct SubsetProblem {
  Eigen::MatrixXd columns;
  Eigen::VectorXd wanted;
  /// A subset is ranked by its squared residual times the penalties of its columns.
  Eigen::VectorXd penalties;
  /// A further penalty for a column that enters with a negative coefficient.
  double negative_penalty = 1;
  int most_columns = 1;
};

/// The best subsets of each size, by a beam search. It ends at the first size at which some subset
/// leaves no residual.
[[nodiscard]] std::vector<Subset> promising_subsets(const SubsetProblem& problem);

}  // namespace bsp::detail
