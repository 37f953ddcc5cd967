#include "transport/mpi/mpi_transport.hpp"

#include <cerrno>

#include <sched.h>

#include "core/system.hpp"
#include "transport/mpi/cluster_transport.hpp"
#include "transport/mpi/gpu_sharing.hpp"
#include "transport/mpi/links/mpi_links.hpp"
#include "transport/mpi/node_transport.hpp"

namespace bsp::detail {
namespace {

/// Collective: the number of cores in the union of the affinity masks of the node's ranks.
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

void MpiTransport::rendezvous(std::span<const Segment> segments,
                              std::span<const RecvSegment> destinations,
                              FunctionRef<void()> meanwhile) {
  const bool has_heaps = placement_.memory && placement_.memory->has_heaps();
  for (const Segment& segment : segments)
    rendezvous_.add(segment, has_heaps && shares_memory_with(segment.rank));
  for (const RecvSegment& destination : destinations)
    rendezvous_.add(destination, has_heaps && shares_memory_with(destination.rank));
  rendezvous_.run(meanwhile);
}

std::unique_ptr<Transport> MpiTransport::split(int colour, int key) {
  const std::uint32_t serial = pool_->collect(communicator_);
  const auto part = communicator_.split(colour, key);
  if (!part) return nullptr;
  return make_transport(*part, placement_, *pool_, serial,
                        std::make_shared<std::vector<int>>(part->all_gather(job_rank(rank()))));
}

std::unique_ptr<Links> MpiTransport::open_links(std::vector<int> partners) {
  const std::shared_ptr<NodeMemory>& memory = placement_.memory;
  return std::make_unique<MpiLinks>(
      std::move(partners),
      MpiLinks::Setting{.communicator = communicator_.handle(),
                        .claim = claim_,
                        .message_limit_bytes = placement_.limits.message_bytes,
                        .is_oversubscribed = placement_.oversubscribed,
                        .are_gpus_isolated = placement_.are_gpus_isolated,
                        .heap = memory ? memory->heap() : nullptr,
                        .report_shortage = [memory](int cause) { memory->report_shortage(cause); }},
      [this](int other) { return shares_memory_with(other); });
}

void MpiTransport::register_in(CommunicatorPool& pool, std::uint32_t serial, Members members,
                               std::vector<Communicator> communicators) {
  // Transports with the same serial have no rank in common, so the first rank makes the id unique.
  const auto first_rank = static_cast<std::uint32_t>(members ? members->front() : 0);
  identify((std::uint64_t{serial} << 32) | first_rank, std::move(members));
  pool_ = &pool;
  communicators.push_back(communicator_);
  claim_ = pool.add(*this, std::move(communicators));
  if (size() > 1 && !is_clock_simulated()) ring_.emplace(*this, communicator_);
}

void MpiTransport::progress_mpi() const {
  int found = 0;
  check_mpi(MPI_Iprobe(rank(), static_cast<int>(Tag::never_sent), communicator_.handle(), &found,
                       MPI_STATUS_IGNORE),
            "MPI_Iprobe");
}

std::unique_ptr<SharedBlock> MpiTransport::allocate(std::size_t size_bytes) {
  const auto& memory = placement_.memory;
  if (!memory || memory->heap() == nullptr || size_bytes < rendezvous_threshold_bytes())
    return nullptr;
  // Ordinary memory cannot hold more than the machine has either, so a warning about falling back
  // to it would mislead.
  if (size_bytes > physical_memory_bytes() || !memory->heap()->is_of_this_process()) return nullptr;
  auto block = memory->heap()->allocate(size_bytes);
  if (!block) memory->report_shortage(errno);
  return block;
}

Placement locate(const Communicator& communicator) {
  const Communicator node = communicator.split_by_node();
  const GpuSharing gpus = GpuSharing::in(node, communicator.size());
  return {.node = lowest_rank(communicator, node),
          .rank_in_node = node.rank(),
          .gpu_turn = gpus.turn,
          .are_gpus_isolated = gpus.is_isolated,
          .oversubscribed = node.size() > cores_allowed(node)};
}

std::unique_ptr<Transport> make_transport(const Communicator& communicator,
                                          const Placement& placement, CommunicatorPool& pool,
                                          std::uint32_t serial, Members members) {
  const auto node = communicator.split(placement.node, communicator.rank());
  ClusterTransport::NodeTransports local;
  std::vector<Communicator> parts;
  int leader = communicator.rank();
  if (node && node->size() > 1) {
    local.up = NodeTransport::create(*node, placement);
    if (local.up && node->size() == communicator.size()) {
      local.up->register_in(pool, serial, std::move(members), {});
      return std::move(local.up);
    }
    if (local.up) {
      local.down = NodeTransport::create(Communicator::duplicate(node->handle()), placement);
    }
    if (local.down) {
      leader = lowest_rank(communicator, *node);
      parts = {*node, local.down->communicator()};
    } else {
      local.up.reset();
    }
  }
  auto transport = std::make_unique<ClusterTransport>(
      communicator, placement, NodeMap(communicator, leader), std::move(local));
  transport->register_in(pool, serial, std::move(members), std::move(parts));
  return transport;
}

}  // namespace bsp::detail
