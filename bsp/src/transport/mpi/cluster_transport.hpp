#pragma once

#include <memory>
#include <vector>

#include "transport/mpi/courier.hpp"
#include "transport/mpi/fabric.hpp"
#include "transport/mpi/node_map.hpp"
#include "transport/mpi/rounds.hpp"

namespace bsp::detail {

/// The transport between nodes, by MPI messages. Without shared memory each rank is a node.
///
/// Payloads go straight to their target. Notices of them go up to the node's leader, through the
/// rounds among the leaders, and down again, so the barrier crosses the network once per node.
class ClusterTransport final : public MpiTransport {
 public:
  /// Two transports among the ranks of this node, so that what came up stays readable while the
  /// answer comes down. Null where this rank is alone.
  struct Neighbours {
    std::unique_ptr<MpiTransport> up;
    std::unique_ptr<MpiTransport> down;
  };

  ClusterTransport(const Communicator& communicator, const Placement& placement, NodeMap nodes,
                   Neighbours neighbours);

  [[nodiscard]] int node_count() const override { return nodes_.node_count(); }
  [[nodiscard]] int node_leader() const override { return nodes_.leader_of(nodes_.own_node()); }
  bool meet(Wait wait) override;
  bool collect(Wait wait) override { return courier_.complete(wait); }
  void trim() override;

 private:
  enum class Stage : std::uint8_t { up, across, down, met };

  void start_exchange(const Outbound& outbound) override;
  [[nodiscard]] bool shares_memory_with(int other) const override {
    return nodes_.node_of(other) == nodes_.own_node();
  }
  [[nodiscard]] bool is_leader() const { return node_leader() == rank(); }
  void add_to_rounds(Bytes report);
  void after_up();
  void after_across();
  void after_down();
  void receive(const Control& control, Bytes notices, Bytes packed_shares);

  NodeMap nodes_;
  Neighbours neighbours_;
  Courier courier_;
  Rounds rounds_;

  Stage stage_ = Stage::met;
  Combiner combiner_;
  std::vector<Piece> near_;
  std::vector<Piece> far_;
  std::vector<Share> shares_;
  Buffer report_;  // this rank's notices and share, for its leader
  Buffer leader_notices_;
};

}  // namespace bsp::detail
