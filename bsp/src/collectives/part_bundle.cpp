#include "collectives/part_bundle.hpp"

namespace bsp::detail {
namespace {

/// Covers the ranks from the previous entry's `end_rank` up to this one's. Their parts are equally
/// long, and may be empty.
struct IndexEntry {
  std::int32_t end_rank = 0;
  std::uint32_t end_offset = 0;
};

}  // namespace

Buffer bundle_parts(std::span<const PartRun> parts, Bytes input) {
  std::vector<IndexEntry> index{{}};
  for (const auto& [first_rank, rank_count, part_bytes] : parts) {
    const std::uint32_t offset = index.back().end_offset;
    if (first_rank > index.back().end_rank) index.push_back({first_rank, offset});
    index.push_back(
        {first_rank + rank_count, static_cast<std::uint32_t>(offset + (rank_count * part_bytes))});
  }
  Buffer bundle(MemoryBlock::Use::temporary);
  bundle.reserve(sizeof(std::size_t) + std::span(index).size_bytes() + input.size());
  bundle.push(index.size());
  bundle.append(std::as_bytes(std::span(index)));
  bundle.append(input);
  return bundle;
}

Bytes part_in_bundle(Bytes bundle, int rank) {
  ByteReader reader(bundle);
  const auto entry_count = reader.read<std::size_t>();
  const std::byte* index = reader.take(entry_count * sizeof(IndexEntry)).data();
  const auto entry = [&](std::size_t place) {
    return load<IndexEntry>(index + (place * sizeof(IndexEntry)));
  };
  // Binary search for the first entry with `end_rank > rank`. Entry 0 covers no rank.
  std::size_t before = 0;
  std::size_t found = entry_count;
  while (found - before > 1) {
    const std::size_t middle = before + ((found - before) / 2);
    (entry(middle).end_rank > rank ? found : before) = middle;
  }
  if (found == entry_count) return {};
  const IndexEntry start = entry(before);
  const IndexEntry end = entry(found);
  const std::size_t part_bytes =
      (end.end_offset - start.end_offset) / (end.end_rank - start.end_rank);
  return reader.rest().subspan(start.end_offset + ((rank - start.end_rank) * part_bytes),
                               part_bytes);
}

}  // namespace bsp::detail
