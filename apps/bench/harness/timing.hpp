#pragma once

#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace apps::bench {

/// Runs an operation the given number of times on this rank.
using Repeat = std::function<void(int)>;

template <class Operation>
[[nodiscard]] Repeat repeating(Operation operation) {
  return [operation](int count) mutable {
    for (int i = 0; i < count; ++i) operation();
  };
}

/// How to time one case.
struct Plan {
  /// The time to spend on bsp and the baseline together.
  double seconds;
  /// The number of operations in each timed batch, or 0 for as many as take about a millisecond.
  int batch = 0;
  int least_rounds = 5;
  /// Whether to time Boost.MPI and one-sided MPI too.
  bool has_rivals = true;

  /// A plan for a slow operation: `factor` times as many seconds, in batches of one.
  [[nodiscard]] Plan one_at_a_time(double factor) const {
    return {factor * seconds, 1, least_rounds, has_rivals};
  }
};

struct Contenders {
  Contenders() = default;
  Contenders(Repeat our_side, Repeat baseline_side)
      : ours(std::move(our_side)), baseline(std::move(baseline_side)) {}

  Repeat ours;
  Repeat baseline;
  /// Other ways to write the baseline. The fastest of all counts.
  std::vector<Repeat> other_baselines{};
  Repeat boost = nullptr;
  Repeat one_sided = nullptr;
};

/// Median times of one operation, on the slowest rank.
struct Comparison {
  double ours_seconds;
  double baseline_seconds;
  std::optional<double> boost_seconds = std::nullopt;
  std::optional<double> one_sided_seconds = std::nullopt;
};

/// Collective. The contenders' batches are interleaved, so that noise affects all of them alike.
[[nodiscard]] Comparison compare(const Plan& plan, const Contenders& contenders);

/// Collective: throws on all ranks if a case delivered wrong data on any. If only one rank threw,
/// the others would hang in the baselines' MPI calls.
void require_correct(bool is_correct, const std::string& what);

/// Stops the benchmark if an MPI call failed.
void check_mpi(int result);

}  // namespace apps::bench
