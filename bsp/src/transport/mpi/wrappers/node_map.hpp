#pragma once

#include <vector>

#include "transport/mpi/wrappers/communicator.hpp"

namespace bsp::detail {

/// Maps ranks to nodes, the groups of ranks that share memory. A node's leader is its lowest rank,
/// and nodes are numbered in the order of their leaders.
class NodeMap {
 public:
  /// Collective. `leader` is the lowest rank of this rank's node.
  NodeMap(const Communicator& communicator, int leader);

  [[nodiscard]] int node_count() const { return static_cast<int>(leaders_.size()); }
  [[nodiscard]] int own_node() const { return own_node_; }
  [[nodiscard]] int node_of(int rank) const { return nodes_[rank]; }
  [[nodiscard]] int leader_of(int node) const { return leaders_[node]; }

  /// The number of ranks on this rank's node, including itself.
  [[nodiscard]] std::size_t local_count() const { return local_.size(); }
  /// Convert between an index among the ranks of this node (a place) and a rank of the
  /// communicator.
  [[nodiscard]] int rank_at(int place) const { return local_[place]; }
  [[nodiscard]] int local_index_of(int rank_at) const;

 private:
  std::vector<int> nodes_;
  std::vector<int> leaders_;
  std::vector<int> local_;
  int own_node_;
};

}  // namespace bsp::detail
