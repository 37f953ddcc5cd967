#pragma once

#include <cstddef>
#include <memory>

#include "transport/mpi/communicator.hpp"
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
  std::size_t shared_bytes = std::size_t{64} << 20;
};

/// Where this rank runs, which stays the same in every communicator that it joins.
struct Placement {
  /// Equal on ranks that are to share memory, and on no others.
  int node = 0;
  /// Whether the node has more ranks than cores, so that spinning would only delay the others.
  bool crowded = false;
  Limits limits{};
};

/// Collective: finds out which ranks share a node.
[[nodiscard]] Placement locate(const Communicator& communicator);

/// Collective: the fastest transport for the ranks of `communicator`, which it takes over.
[[nodiscard]] std::unique_ptr<Transport> make_transport(const Communicator& communicator,
                                                        const Placement& placement);

/// What the two MPI transports have in common.
class MpiTransport : public Transport {
 public:
  MpiTransport(const Communicator& communicator, const Placement& placement)
      : Transport(communicator.rank(), communicator.size()),
        communicator_(communicator),
        placement_(placement) {}

  void move(std::span<const Piece> pieces, std::span<const Landing> landings,
            FunctionRef<void()> meanwhile) final;

  [[nodiscard]] std::unique_ptr<Transport> split(int colour, int key) final {
    const auto part = communicator_.split(colour, key);
    return part ? make_transport(*part, placement_) : nullptr;
  }

 protected:
  [[nodiscard]] const Communicator& communicator() const { return communicator_; }
  [[nodiscard]] const Placement& placement() const { return placement_; }

 private:
  Communicator communicator_;
  Placement placement_;
};

}  // namespace bsp::detail
