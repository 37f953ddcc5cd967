#pragma once

#include <functional>
#include <string>
#include <vector>

#include <bsp/runtime/world.hpp>

#include "bench/timing.hpp"

namespace apps::bench {

/// Median times of one operation.
struct Comparison {
  double ours_seconds;
  double mpi_seconds;
};

template <class Ours, class Mpi>
[[nodiscard]] Comparison compare(double seconds, Ours ours, Mpi mpi) {
  const auto medians = median_seconds({repeating(ours), repeating(mpi)}, {seconds});
  return {medians[0], medians[1]};
}

struct Case {
  std::string name;
  /// The ratio to MPI that is aimed at on 2 ranks of one node.
  double goal;
  /// Collective: times both sides for so many seconds, and checks their data.
  std::function<Comparison(bsp::World&, double)> run;
};

[[nodiscard]] std::vector<Case> superstep_cases();
[[nodiscard]] std::vector<Case> collective_cases();
[[nodiscard]] std::vector<Case> sorting_cases();

/// Collective: a table of what recording a ledger costs.
[[nodiscard]] std::string recording_table(double seconds);

}  // namespace apps::bench
