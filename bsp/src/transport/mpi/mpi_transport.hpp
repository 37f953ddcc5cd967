#pragma once

#include <cstddef>
#include <memory>

#include "core/clock.hpp"
#include "transport/mpi/departure_ring.hpp"
#include "transport/mpi/mpi_root_channel.hpp"
#include "transport/mpi/node_memory.hpp"
#include "transport/mpi/rendezvous_transfer.hpp"
#include "transport/mpi/wrappers/communicator_pool.hpp"
#include "transport/transport.hpp"

namespace bsp::detail {

/// The size thresholds at which the MPI transports switch protocol.
struct Limits {
  /// The longest single MPI message, whose count is an int.
  std::size_t message_bytes = std::size_t{1} << 30;
  /// A message up to this length is enclosed in its envelope, and travels with the barrier.
  std::size_t tiny_bytes = 256;
  /// A segment of at least this length is sent without a copy. Shorter ones are packed together.
  std::size_t in_place_bytes = std::size_t{32} << 10;
  /// The size of the receive that is posted for a barrier round before its length is known. Any
  /// excess follows in a second message.
  std::size_t round_bytes = std::size_t{16} << 10;
  /// The most that a rank puts into shared memory in one exchange.
  std::size_t shared_bytes = std::size_t{4} << 20;
  /// Within a node, an unbuffered put or get of at least this length uses `rendezvous`, and an
  /// array of at least this size is allocated in shared memory. Across nodes the threshold is four
  /// times as high.
  std::size_t direct_bytes = std::size_t{128} << 10;

  /// Among more ranks of a node, the barrier is a tree with this radix. Where they share cores,
  /// each of its levels would cost a round of the scheduler, so the second limit applies.
  int flat_barrier_ranks = 16;
  int crowded_flat_barrier_ranks = 1024;
  int barrier_radix = 8;
  /// The most long messages to other nodes that a rank has under way in an exchange.
  std::size_t sends_in_flight = 32;

  /// The longest MPI message for which the receiver has to allocate a buffer. The limit lets a
  /// receiver that is out of memory discard the message.
  [[nodiscard]] std::size_t buffered_message_bytes() const {
    return std::min(message_bytes, MpiRequests::most_discarded_bytes);
  }
};

/// Where this rank runs, which stays the same in every communicator that it joins.
struct Placement {
  /// Equal on ranks that are to share memory, and on no others.
  int node = 0;
  int rank_in_node = 0;
  /// See Job::gpu_turn.
  int gpu_turn = 0;
  /// See GpuSharing::is_isolated.
  bool are_gpus_isolated = false;
  /// Whether the node is oversubscribed, in which case spinning would only delay the other ranks.
  bool oversubscribed = false;
  Limits limits{};
  /// Not null if another rank has the same `node`.
  std::shared_ptr<NodeMemory> memory{};
};

/// Collective: finds out which ranks share a node.
[[nodiscard]] Placement locate(const Communicator& communicator);

/// Collective: creates the fastest transport for the ranks of `communicator`, and takes ownership
/// of it. `serial` is the result of `pool.collect`, and `members` maps the ranks to those of the
/// job.
[[nodiscard]] std::unique_ptr<Transport> make_transport(const Communicator& communicator,
                                                        const Placement& placement,
                                                        CommunicatorPool& pool,
                                                        std::uint32_t serial, Members members);

/// The base of NodeTransport and ClusterTransport. It implements all that does not depend on how an
/// exchange is done: rendezvous, splitting, links, departures and the root channel.
class MpiTransport : public Transport {
 public:
  MpiTransport(const Communicator& communicator, const Placement& placement)
      : Transport(communicator.rank(), communicator.size()),
        communicator_(communicator),
        placement_(placement),
        rendezvous_(communicator, placement.limits.message_bytes,
                    placement.memory ? placement.memory->heap() : nullptr),
        root_channel_(communicator, placement.limits.message_bytes) {}
  ~MpiTransport() override {
    if (claim_) *claim_ = nullptr;
  }

  void rendezvous(std::span<const Segment> segments, std::span<const RecvSegment> destinations,
                  FunctionRef<void()> meanwhile) final;
  [[nodiscard]] std::size_t rendezvous_threshold_bytes() const final {
    // The extra exchange that precedes a rendezvous costs more across nodes.
    return placement_.limits.direct_bytes * (node_count() == 1 ? 1 : 4);
  }
  [[nodiscard]] std::unique_ptr<SharedBlock> allocate(std::size_t size_bytes) final;

  [[nodiscard]] bool shares_cores() const final {
    return placement_.oversubscribed && !is_clock_simulated();
  }
  [[nodiscard]] std::vector<int> world_ranks() const final { return communicator_.world_ranks(); }
  [[nodiscard]] RootChannel* root_channel() final { return &root_channel_; }

  [[nodiscard]] std::unique_ptr<Transport> split(int colour, int key) final;
  [[nodiscard]] std::unique_ptr<Links> open_links(std::vector<int> partners) final;

  void depart(std::string_view cause, bool abandons_exchange) noexcept final {
    if (ring_) ring_->depart(cause, abandons_exchange);
  }
  [[nodiscard]] std::optional<Departure> fatal_departure() final {
    return ring_ ? ring_->fatal_departure() : std::nullopt;
  }

  /// Collective: gives the transport its id and its DepartureRing, and registers it in `pool` with
  /// the `communicators` of its inner transports. It is not called on those inner transports.
  void register_in(CommunicatorPool& pool, std::uint32_t serial, Members members,
                   std::vector<Communicator> communicators);

  [[nodiscard]] const Communicator& communicator() const { return communicator_; }

 protected:
  /// Drives MPI's progress engine, which also advances the host application's messages.
  void progress_mpi() const;
  [[nodiscard]] virtual bool shares_memory_with(int rank) const = 0;
  [[nodiscard]] const Placement& placement() const { return placement_; }

 private:
  Communicator communicator_;
  Placement placement_;
  RendezvousTransfer rendezvous_;
  MpiRootChannel root_channel_;
  CommunicatorPool* pool_ = nullptr;
  CommunicatorPool::Claim claim_;
  std::optional<DepartureRing> ring_;
};

}  // namespace bsp::detail
