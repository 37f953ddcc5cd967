#include "transport/mpi/node_transport.hpp"

#include <cerrno>
#include <utility>

#include "transport/mpi/links/link_ends.hpp"

namespace bsp::detail {
namespace {

/// The body within a mapped window. The window of the first body also covers the heads before it.
MutableBytes body_in(const Mapping& window, std::uint32_t turn) {
  return MutableBytes(window.data(), window.size()).subspan(turn == 0 ? ShmLayout::heads_bytes : 0);
}

std::vector<ShmExchange::Bodies> bodies_in(const SharedFiles& files, int own_rank,
                                           const ShmLayout& layout) {
  std::vector<ShmExchange::Bodies> bodies;
  for (std::size_t first = 0; first < files.windows.size(); first += 2)
    bodies.push_back({body_in(files.windows[first], 0), body_in(files.windows[first + 1], 1)});
  for (const std::uint32_t turn : {0, 1})
    bodies[own_rank][turn] = {files.own_memory.data() + layout.body_offset(turn),
                              layout.body_bytes()};
  return bodies;
}

int tree_radix(int rank_count, const Placement& placement) {
  const Limits& limits = placement.limits;
  const int most =
      placement.oversubscribed ? limits.crowded_flat_barrier_ranks : limits.flat_barrier_ranks;
  return rank_count > most ? limits.barrier_radix : 0;
}

}  // namespace

std::unique_ptr<NodeTransport> NodeTransport::create(const Communicator& node,
                                                     const Placement& placement) {
  const ShmLayout layout(node.size(), placement.limits.shared_bytes);
  const auto starts_of_bodies = [&](std::size_t size_bytes) {
    return std::array{Extent{0, layout.body_offset(0) + size_bytes},
                      Extent{layout.body_offset(1), size_bytes}};
  };
  auto regions = placement.memory->share(
      node, {layout.size_bytes(), starts_of_bodies(layout.least_body_bytes()),
             starts_of_bodies(layout.least_window_bytes())});
  return regions ? std::make_unique<NodeTransport>(node, placement, layout, std::move(*regions))
                 : nullptr;
}

NodeTransport::NodeTransport(const Communicator& node, const Placement& placement,
                             const ShmLayout& layout, SharedFiles regions)
    : MpiTransport(node, placement),
      regions_(std::move(regions)),
      requests_(node, placement.limits.buffered_message_bytes()),
      exchange_(*this, writable_inbound(), rank(), bodies_in(regions_, rank(), layout), layout,
                placement.oversubscribed, tree_radix(size(), placement)) {}

bool NodeTransport::reserve(Extent extent) {
  const bool has_room = regions_.own.reserve(extent);
  if (!has_room) placement().memory->report_shortage(errno);
  return has_room;
}

MutableBytes NodeTransport::map_body(int writer, std::uint32_t turn, std::size_t size_bytes) {
  Mapping& window = regions_.windows[(2 * writer) + turn];
  const std::size_t window_bytes =
      round_up(size_bytes + (turn == 0 ? ShmLayout::heads_bytes : 0), page_bytes());
  if (window_bytes <= window.size()) {
    window.truncate(window_bytes);
  } else if (!window.extend(window_bytes)) {
    throw std::bad_alloc();
  }
  return body_in(window, turn);
}

void NodeTransport::send_overflow(int reader, std::span<const Segment> segments) {
  if (reader < size()) {
    requests_.send(segments, reader, Tag::payload);
  } else {
    for (int rank = 0; rank < size(); ++rank) requests_.send(segments, rank, Tag::share);
  }
}

void NodeTransport::trim() {
  exchange_.trim();
  free_closed_links();
  if (SharedHeap* heap = placement().memory->heap()) heap->trim();
  // Ranks that are in step never wait long enough to drive MPI's progress, so it is driven here.
  // One MPI call takes as long as several of their supersteps, hence the limit on the rate.
  constexpr Nanoseconds most_without_mpi = 1'000'000;
  if (const Nanoseconds time = now(); time - called_mpi_ > most_without_mpi) {
    called_mpi_ = time;
    progress_mpi();
  }
}

}  // namespace bsp::detail
