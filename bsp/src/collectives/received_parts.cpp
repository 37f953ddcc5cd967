#include "collectives/received_parts.hpp"

namespace bsp::detail {

void ReceivedParts::exchange(Team& team, const Call& call, Bytes input,
                             std::span<const PartRun> parts) {
  sources_.clear();
  bytes_.clear();
  const auto make_room = [&](std::span<const Arrival> sizes) {
    std::size_t total_bytes = 0;
    for (const auto& [rank, size_bytes] : sizes)
      sources_.push_back({rank, std::exchange(total_bytes, total_bytes + size_bytes)});
    bytes_.resize(total_bytes);
  };
  const TakeSizes take_sizes = make_room;
  transfer(
      team, call, {.input = input, .parts = parts},
      [&](std::span<const Share> chunks, std::size_t offset) {
        for (const Share& chunk : chunks)
          copy_bytes(bytes_.data() + source(chunk.first_rank).offset + offset, chunk.bytes);
      },
      &take_sizes);
}

void ReceivedParts::for_each(FunctionRef<void(Bytes)> visit) const {
  for (std::size_t i = 0; i < sources_.size(); ++i) {
    const std::size_t end = i + 1 < sources_.size() ? sources_[i + 1].offset : bytes_.size();
    visit(all().first(end).subspan(sources_[i].offset));
  }
}

Bytes ReceivedParts::take(int rank, std::size_t size_bytes) {
  std::size_t& offset = source(rank).offset;
  return all().subspan(std::exchange(offset, offset + size_bytes), size_bytes);
}

}  // namespace bsp::detail
