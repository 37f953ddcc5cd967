#include "transport/mpi/wrappers/node_map.hpp"

#include <algorithm>

namespace bsp::detail {

NodeMap::NodeMap(const Communicator& communicator, int leader) : nodes_(communicator.size()) {
  const std::vector<int> leader_by_rank = communicator.all_gather(leader);
  for (int rank = 0; rank < communicator.size(); ++rank) {
    const int its_leader = leader_by_rank[rank];
    nodes_[rank] = its_leader == rank ? node_count() : nodes_[its_leader];
    if (its_leader == rank) leaders_.push_back(rank);
    if (its_leader == leader) local_.push_back(rank);
  }
  own_node_ = nodes_[leader];
}

int NodeMap::local_index_of(int rank_at) const {
  return static_cast<int>(std::ranges::lower_bound(local_, rank_at) - local_.begin());
}

}  // namespace bsp::detail
