#pragma once

#include <string>

namespace apps::bench {

/// Where the ranks run, which decides what the goals are.
struct Setting {
  int ranks;
  int nodes;
  /// Of rank 0's node.
  int cores;
  std::string mpi;

  /// Collective.
  [[nodiscard]] static Setting of_this_job();
};

}  // namespace apps::bench
