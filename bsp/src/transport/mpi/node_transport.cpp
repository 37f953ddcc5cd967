#include "transport/mpi/node_transport.hpp"

#include <utility>

namespace bsp::detail {
namespace {

std::vector<std::byte*> addresses_of(const SharedFiles& files) {
  std::vector<std::byte*> addresses(files.by_rank.size());
  std::ranges::transform(files.by_rank, addresses.begin(), &Mapping::data);
  return addresses;
}

}  // namespace

std::unique_ptr<NodeTransport> NodeTransport::create(const Communicator& node,
                                                     const Placement& placement) {
  const BoardLayout layout(node.size(), placement.limits.shared_bytes);
  const std::array reserved{Extent{0, layout.body_offset(0) + layout.least_body_bytes()},
                            Extent{layout.body_offset(1), layout.least_body_bytes()}};
  auto boards = placement.memory->share(node, layout.size_bytes(), reserved);
  return boards ? std::make_unique<NodeTransport>(node, placement, std::move(*boards)) : nullptr;
}

NodeTransport::NodeTransport(const Communicator& node, const Placement& placement,
                             SharedFiles boards)
    : MpiTransport(node, placement),
      boards_(std::move(boards)),
      requests_(node, placement.limits.message_bytes),
      exchange_(*this, writable_inbound(), rank(), addresses_of(boards_),
                {size(), placement.limits.shared_bytes}, placement.crowded) {}

bool NodeTransport::reserve(Extent extent) {
  const bool has_room = boards_.own.reserve(extent);
  if (!has_room) placement().memory->report_shortage();
  return has_room;
}

void NodeTransport::send_aside(int reader, std::span<const Piece> pieces) {
  if (reader < size()) {
    requests_.send(pieces, reader, Tag::payload);
  } else {
    for (int rank = 0; rank < size(); ++rank) requests_.send(pieces, rank, Tag::share);
  }
}

void NodeTransport::trim() {
  exchange_.trim();
  if (SharedHeap* heap = placement().memory->heap()) heap->trim();
  // Ranks that are in step never wait long enough to call MPI. A call takes as long as several of
  // their supersteps, so not every trim makes one.
  constexpr Nanoseconds most_without_mpi = 1'000'000;
  if (const Nanoseconds time = now(); time - called_mpi_ > most_without_mpi) {
    called_mpi_ = time;
    keep_mpi_moving();
  }
}

}  // namespace bsp::detail
