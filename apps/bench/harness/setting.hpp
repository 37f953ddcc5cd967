#pragma once

#include <string>

namespace apps::bench {

/// The shape of the job, which selects the applicable entry of a case's Goals.
struct Setting {
  int ranks;
  int nodes;
  /// The number of cores of this rank's node. Only rank 0's value affects the output.
  int cores;
  std::string mpi;

  /// Collective.
  [[nodiscard]] static Setting of_this_job();
};

}  // namespace apps::bench
