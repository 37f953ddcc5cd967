#pragma once

#include <memory>
#include <vector>

#include "transport/mpi/dissemination_barrier.hpp"
#include "transport/mpi/mpi_transport.hpp"
#include "transport/mpi/payload_exchange.hpp"
#include "transport/mpi/wrappers/node_map.hpp"

namespace bsp::detail {

/// The transport across nodes, by MPI messages. Without shared memory each rank counts as a node.
///
/// Payloads for other nodes go directly to their target (see PayloadExchange). The envelopes that
/// announce them travel with the barrier, in three stages: up to the node's leader, across the
/// DisseminationBarrier among the leaders, and down to the target, which then posts its receives.
/// So only one rank of each node takes part in the barrier over the network. Messages within a node
/// are delivered in the first stage.
class ClusterTransport final : public MpiTransport {
 public:
  /// Two transports among the ranks of this node, so that the data received on the way up stays
  /// valid during the exchange on the way down. Both are null if this rank is alone on its node.
  struct NodeTransports {
    std::unique_ptr<MpiTransport> up;
    std::unique_ptr<MpiTransport> down;
  };

  ClusterTransport(const Communicator& communicator, const Placement& placement, NodeMap nodes,
                   NodeTransports local);

  [[nodiscard]] int node_count() const override { return nodes_.node_count(); }
  [[nodiscard]] int node_leader() const override { return nodes_.leader_of(nodes_.own_node()); }
  bool barrier(Wait wait) override;
  bool collect(Wait wait) override { return payloads_.complete(wait); }
  void trim() override;

 private:
  enum class Stage : std::uint8_t { up, across, down, past_barrier };

  void start_exchange(const Outbound& outbound) override;
  [[nodiscard]] bool shares_memory_with(int other) const override {
    return nodes_.node_of(other) == nodes_.own_node();
  }
  [[nodiscard]] bool is_leader() const { return node_leader() == rank(); }
  void add_to_barrier(Bytes report);
  void after_up();
  void after_across();
  void after_down();
  void receive(const Control& control, Bytes envelopes, Bytes packed_shares);

  NodeMap nodes_;
  NodeTransports local_;
  PayloadExchange payloads_;
  DisseminationBarrier barrier_;

  Stage stage_ = Stage::past_barrier;
  Combiner combiner_;
  std::vector<Segment> local_segments_;
  std::vector<Segment> remote_segments_;
  std::vector<Share> shares_;
  Buffer report_;  // this rank's envelopes and share, for its leader
  Buffer leader_envelopes_;
};

}  // namespace bsp::detail
