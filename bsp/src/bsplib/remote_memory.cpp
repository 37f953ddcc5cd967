#include "bsplib/remote_memory.hpp"

#include <limits>

#include <fmt/format.h>

#include <bsp/core/error.hpp>

namespace bsp::bsplib {

using namespace detail;

namespace {

constexpr std::size_t longest_piece_bytes = 64;
/// Small enough to stay in the L1 cache, and to take little memory with a thousand targets.
constexpr std::size_t batch_bytes = 4096;

}  // namespace

RemoteMemory::RemoteMemory(World& world)
    : array_(world, ContainerKind::array, element_type<std::byte>(),
             std::source_location::current()),
      batches_(world.size()) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it stands for every address
  auto* const memory = reinterpret_cast<std::byte*>(first_address);
  array_.rebind({memory, std::numeric_limits<std::ptrdiff_t>::max() - first_address});
}

void RemoteMemory::throw_outside(int rank, Area area, std::size_t offset, std::size_t size_bytes) {
  throw UsageError(fmt::format(
      "{} bytes at offset {} leave the area of process {}, which registered {}", size_bytes, offset,
      rank, area.address == 0 ? "NULL" : fmt::format("{} bytes", area.size_bytes)));
}

void RemoteMemory::put_slowly(int rank, std::uint64_t index, Bytes values) {
  hand_over(rank);
  if (values.size() > longest_piece_bytes) {
    array_.put(rank, index, values);
    return;
  }
  Batch& batch = batches_[rank];
  if (batch.limit == nullptr) open_ranks_.push_back(rank);
  batch.room.reserve(batch_bytes + sizeof index + longest_piece_bytes);
  batch.limit = batch.room.data() + batch_bytes;
  batch.piece_bytes = values.size();
  batch.cursor = copy_bytes(store(batch.room.data(), index), values);
}

void RemoteMemory::put_unbuffered(int rank, std::uint64_t index, Bytes values) {
  if (values.size() <= longest_piece_bytes) {
    put(rank, index, values);
    return;
  }
  hand_over(rank);
  array_.put_unbuffered(rank, index, values);
}

void RemoteMemory::hand_over(int rank) {
  Batch& batch = batches_[rank];
  const Bytes pieces(batch.room.data(), batch.cursor);
  if (!pieces.empty()) array_.put_batch(rank, batch.piece_bytes, pieces);
  batch.cursor = batch.room.data();
}

void RemoteMemory::flush_all() {
  for (const int rank : open_ranks_) {
    hand_over(rank);
    batches_[rank].limit = nullptr;
  }
  open_ranks_.clear();
}

}  // namespace bsp::bsplib
