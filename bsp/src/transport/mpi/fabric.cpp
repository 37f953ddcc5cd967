#include "transport/mpi/fabric.hpp"

#include <cerrno>

#include <sched.h>

#include "core/system.hpp"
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

std::unique_ptr<Transport> MpiTransport::split(int colour, int key) {
  const std::uint32_t serial = pool_->collect(communicator_);
  const auto part = communicator_.split(colour, key);
  if (!part) return nullptr;
  return make_transport(*part, placement_, *pool_, serial,
                        std::make_shared<std::vector<int>>(part->all_gather(job_rank(rank()))));
}

void MpiTransport::enrol(CommunicatorPool& pool, std::uint32_t serial, Members members,
                         std::vector<Communicator> communicators) {
  // Transports with the same serial have no rank in common.
  const auto first_rank = static_cast<std::uint32_t>(members ? members->front() : 0);
  identify((std::uint64_t{serial} << 32) | first_rank, std::move(members));
  pool_ = &pool;
  communicators.push_back(communicator_);
  claim_ = pool.add(*this, std::move(communicators));
  if (size() > 1 && !is_clock_simulated()) ring_.emplace(*this, communicator_);
}

void MpiTransport::keep_mpi_moving() const {
  int found = 0;
  check_mpi(MPI_Iprobe(rank(), static_cast<int>(Tag::never_sent), communicator_.handle(), &found,
                       MPI_STATUS_IGNORE),
            "MPI_Iprobe");
}

std::unique_ptr<SharedBlock> MpiTransport::allocate(std::size_t size_bytes) {
  const auto& memory = placement_.memory;
  if (!memory || memory->heap() == nullptr || size_bytes < least_moved_bytes()) return nullptr;
  // Ordinary memory cannot stand in for this much, so there is no falling back to warn of.
  if (size_bytes > physical_memory_bytes() || !memory->heap()->is_of_this_process()) return nullptr;
  auto block = memory->heap()->allocate(size_bytes);
  if (!block) memory->report_shortage(errno);
  return block;
}

Placement locate(const Communicator& communicator) {
  const Communicator node = communicator.split_by_node();
  return {.node = lowest_rank(communicator, node),
          .rank_in_node = node.rank(),
          .crowded = node.size() > cores_allowed(node)};
}

std::unique_ptr<Transport> make_transport(const Communicator& communicator,
                                          const Placement& placement, CommunicatorPool& pool,
                                          std::uint32_t serial, Members members) {
  const auto node = communicator.split(placement.node, communicator.rank());
  ClusterTransport::Neighbours neighbours;
  std::vector<Communicator> parts;
  int leader = communicator.rank();
  if (node && node->size() > 1) {
    neighbours.up = NodeTransport::create(*node, placement);
    if (neighbours.up && node->size() == communicator.size()) {
      neighbours.up->enrol(pool, serial, std::move(members), {});
      return std::move(neighbours.up);
    }
    if (neighbours.up) {
      neighbours.down = NodeTransport::create(Communicator::duplicate(node->handle()), placement);
    }
    if (neighbours.down) {
      leader = lowest_rank(communicator, *node);
      parts = {*node, neighbours.down->communicator()};
    } else {
      neighbours.up.reset();
    }
  }
  auto transport = std::make_unique<ClusterTransport>(
      communicator, placement, NodeMap(communicator, leader), std::move(neighbours));
  transport->enrol(pool, serial, std::move(members), std::move(parts));
  return transport;
}

}  // namespace bsp::detail
