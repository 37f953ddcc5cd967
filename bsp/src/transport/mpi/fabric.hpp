#pragma once

#include <cstddef>
#include <memory>

#include "transport/mpi/communicator_pool.hpp"
#include "transport/mpi/departure_ring.hpp"
#include "transport/mpi/mover.hpp"
#include "transport/mpi/mpi_letterbox.hpp"
#include "transport/mpi/node_memory.hpp"
#include "transport/transport.hpp"

namespace bsp::detail {

/// The sizes at which the MPI transports change their method.
struct Limits {
  /// The longest single MPI message, whose count is an int.
  std::size_t message_bytes = std::size_t{1} << 30;
  /// A message up to this long rides in the barrier's rounds.
  std::size_t tiny_bytes = 256;
  /// A piece from this length on is sent from where it lies. Shorter ones are packed together.
  std::size_t in_place_bytes = std::size_t{32} << 10;
  /// The first message of a round, for which room is made before its length is known.
  std::size_t round_bytes = std::size_t{16} << 10;
  /// The most that a rank puts into shared memory in one exchange.
  std::size_t shared_bytes = std::size_t{4} << 20;
  /// Inside a node, an unbuffered request from this length on moves straight to its place, and an
  /// array lies in shared memory.
  std::size_t moved_bytes = std::size_t{128} << 10;

  /// The longest MPI message for which the receiver has to find memory.
  [[nodiscard]] std::size_t buffered_message_bytes() const {
    return std::min(message_bytes, Requests::most_discarded_bytes);
  }
};

/// Where this rank runs, which stays the same in every communicator that it joins.
struct Placement {
  /// Equal on ranks that are to share memory, and on no others.
  int node = 0;
  int rank_in_node = 0;
  /// Whether the node has more ranks than cores, so that spinning would only delay the others.
  bool crowded = false;
  Limits limits{};
  /// Set wherever another rank has the same `node`.
  std::shared_ptr<NodeMemory> memory{};
};

/// Collective: finds out which ranks share a node.
[[nodiscard]] Placement locate(const Communicator& communicator);

/// Collective: the fastest transport for the ranks of `communicator`, which it takes over. `serial`
/// is from `pool`, and `members` is as in Transport.
[[nodiscard]] std::unique_ptr<Transport> make_transport(const Communicator& communicator,
                                                        const Placement& placement,
                                                        CommunicatorPool& pool,
                                                        std::uint32_t serial, Members members);

/// What the two MPI transports have in common.
class MpiTransport : public Transport {
 public:
  MpiTransport(const Communicator& communicator, const Placement& placement)
      : Transport(communicator.rank(), communicator.size()),
        communicator_(communicator),
        placement_(placement),
        mover_(communicator, placement.limits.message_bytes,
               placement.memory ? placement.memory->heap() : nullptr),
        letterbox_(communicator, placement.limits.message_bytes) {}

  void move(std::span<const Piece> pieces, std::span<const Landing> landings,
            FunctionRef<void()> meanwhile) final;
  [[nodiscard]] std::size_t least_moved_bytes() const final {
    // The second exchange costs more between nodes.
    return placement_.limits.moved_bytes * (node_count() == 1 ? 1 : 4);
  }
  [[nodiscard]] std::unique_ptr<SharedBlock> allocate(std::size_t size_bytes) final;

  [[nodiscard]] Letterbox* letterbox() final { return &letterbox_; }

  [[nodiscard]] std::unique_ptr<Transport> split(int colour, int key) final;

  void depart(std::string_view cause, bool breaks_off) noexcept final {
    if (ring_) ring_->depart(cause, breaks_off);
  }
  [[nodiscard]] std::optional<Departure> fatal_departure() final {
    return ring_ ? ring_->fatal_departure() : std::nullopt;
  }

  /// Collective, for one that is not a part of another: enters it in `pool`, with the
  /// `communicators` of its parts.
  void enrol(CommunicatorPool& pool, std::uint32_t serial, Members members,
             std::vector<Communicator> communicators);

  [[nodiscard]] const Communicator& communicator() const { return communicator_; }

 protected:
  /// Lets MPI move messages, the host application's among them.
  void keep_mpi_moving() const;
  [[nodiscard]] virtual bool shares_memory_with(int rank) const = 0;
  [[nodiscard]] const Placement& placement() const { return placement_; }

 private:
  Communicator communicator_;
  Placement placement_;
  Mover mover_;
  MpiLetterbox letterbox_;
  CommunicatorPool* pool_ = nullptr;
  CommunicatorPool::Claim claim_;
  std::optional<DepartureRing> ring_;
};

}  // namespace bsp::detail
