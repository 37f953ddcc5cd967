#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

namespace apps::bench {

/// Runs an operation so many times on this rank.
using Repeat = std::function<void(int)>;

template <class Operation>
[[nodiscard]] Repeat repeating(Operation operation) {
  return [operation](int count) mutable {
    for (int i = 0; i < count; ++i) operation();
  };
}

struct Schedule {
  /// For all contenders together.
  double seconds;
  /// Operations in each timed batch. 0: as many as take about a millisecond.
  int batch = 0;
};

/// Collective: the median time of one operation of each contender, on the slowest rank.
/// Their batches take turns, so that a noisy moment hits all alike.
[[nodiscard]] std::vector<double> median_seconds(const std::vector<Repeat>& contenders,
                                                 const Schedule& schedule);

[[nodiscard]] double median(std::vector<double> values);

/// Stops the benchmark if a case delivered wrong data.
inline void require_correct(bool is_correct, const std::string& what) {
  if (!is_correct) throw std::runtime_error("wrong data after " + what);
}

/// Stops the benchmark if an MPI call failed.
void check_mpi(int result);

}  // namespace apps::bench
