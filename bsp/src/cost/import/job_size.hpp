#pragma once

#include <string>

namespace bsp::detail::importer {

/// The size of the job that wrote a file. A count of 0 is not known.
struct JobSize {
  int nodes = 0;
  int ranks = 0;

  /// What the file's name says, or else its folder's: "16nodes", "nodes=16", "512ranks", "32ppn".
  /// "intra-node" and "one-node" mean 1 node. OSU's output does not say it.
  [[nodiscard]] static JobSize from_path(const std::string& path);
};

}  // namespace bsp::detail::importer
