#pragma once

#include <functional>
#include <map>
#include <string>

// The scenarios of mpi-job, a plain MPI program that knows nothing of bsp.

namespace mpi_job {

struct Job {
  int rank;
  int p;
  /// The number that follows the scenario's name on the command line, or 1.
  int size;

  [[nodiscard]] int next() const { return (rank + 1) % p; }
  [[nodiscard]] int previous() const { return (rank + p - 1) % p; }
};

using Scenarios = std::map<std::string, std::function<void(const Job&)>>;

/// Patterns of dependencies and of time.
[[nodiscard]] Scenarios patterns();
/// Each kind of call once, with known sizes.
[[nodiscard]] Scenarios all_calls();

}  // namespace mpi_job
