#include "transport/mpi/fabric.hpp"

#include <sched.h>

#include "transport/mpi/cluster_transport.hpp"
#include "transport/mpi/node_transport.hpp"

namespace bsp::detail {
namespace {

int cores_allowed(const Communicator& node) {
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) CPU_ZERO(&allowed);
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, &allowed, sizeof allowed, MPI_BYTE, MPI_BOR, node.handle()),
            "MPI_Allreduce");
  return CPU_COUNT(&allowed);
}

int lowest_rank(const Communicator& all, const Communicator& node) {
  int rank = all.rank();
  check_mpi(MPI_Bcast(&rank, 1, MPI_INT, 0, node.handle()), "MPI_Bcast");
  return rank;
}

}  // namespace

void MpiTransport::move(std::span<const Piece> pieces, std::span<const Landing> landings,
                        FunctionRef<void()> meanwhile) {
  const bool has_heaps = placement_.memory && placement_.memory->has_heaps();
  for (const Piece& piece : pieces) mover_.add(piece, has_heaps && shares_memory_with(piece.rank));
  for (const Landing& landing : landings)
    mover_.add(landing, has_heaps && shares_memory_with(landing.rank));
  mover_.run(meanwhile);
}

void MpiTransport::keep_mpi_moving() const {
  int found = 0;
  check_mpi(MPI_Iprobe(rank(), static_cast<int>(Tag::never_sent), communicator_.handle(), &found,
                       MPI_STATUS_IGNORE),
            "MPI_Iprobe");
}

std::shared_ptr<std::byte> MpiTransport::allocate(std::size_t size_bytes) {
  const auto& memory = placement_.memory;
  if (!memory || memory->heap() == nullptr || size_bytes < least_moved_bytes()) return nullptr;
  auto block = memory->heap()->allocate(size_bytes);
  if (!block) memory->report_shortage();
  return block;
}

Placement locate(const Communicator& communicator) {
  const Communicator node = communicator.split_by_node();
  return {.node = lowest_rank(communicator, node),
          .rank_in_node = node.rank(),
          .crowded = node.size() > cores_allowed(node)};
}

std::unique_ptr<Transport> make_transport(const Communicator& communicator,
                                          const Placement& placement) {
  const auto node = communicator.split(placement.node, communicator.rank());
  ClusterTransport::Neighbours neighbours;
  int leader = communicator.rank();
  if (node && node->size() > 1) {
    neighbours.up = NodeTransport::create(*node, placement);
    if (neighbours.up && node->size() == communicator.size()) return std::move(neighbours.up);
    if (neighbours.up) {
      neighbours.down = NodeTransport::create(Communicator::duplicate(node->handle()), placement);
    }
    if (neighbours.down) {
      leader = lowest_rank(communicator, *node);
    } else {
      neighbours.up.reset();
    }
  }
  return std::make_unique<ClusterTransport>(communicator, placement, NodeMap(communicator, leader),
                                            std::move(neighbours));
}

}  // namespace bsp::detail
