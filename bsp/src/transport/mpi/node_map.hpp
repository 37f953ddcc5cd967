#pragma once

#include <vector>

#include "transport/mpi/communicator.hpp"

namespace bsp::detail {

/// Which ranks share memory. Nodes are numbered in the order of their leaders, their lowest ranks.
class NodeMap {
 public:
  /// Collective. `leader` is the lowest rank of this rank's node.
  NodeMap(const Communicator& communicator, int leader);

  [[nodiscard]] int node_count() const { return static_cast<int>(leaders_.size()); }
  [[nodiscard]] int own_node() const { return own_node_; }
  [[nodiscard]] int node_of(int rank) const { return nodes_[rank]; }
  [[nodiscard]] int leader_of(int node) const { return leaders_[node]; }

  /// The ranks of our node, this one among them.
  [[nodiscard]] std::size_t neighbour_count() const { return neighbours_.size(); }
  /// The rank that has this place on our node, and the reverse.
  [[nodiscard]] int neighbour(int place) const { return neighbours_[place]; }
  [[nodiscard]] int place_of(int neighbour) const;

 private:
  std::vector<int> nodes_;
  std::vector<int> leaders_;
  std::vector<int> neighbours_;
  int own_node_;
};

}  // namespace bsp::detail
