#pragma once

#include <optional>
#include <vector>

#include <bsp/collectives/parts.hpp>
#include <bsp/runtime/detail/codec.hpp>
#include <bsp/runtime/world.hpp>

// The collectives on values that must be serialized. Each takes one superstep, in which all
// serialized bytes count towards h.
namespace bsp::detail {

enum class Collective : std::uint8_t {
  all_gather,
  gather,
  scatter,
  all_to_all,
  broadcast,
  all_reduce,
  reduce,
  scan
};

/// Exchanges serialized bytes, and returns them by source rank. `byte_counts` gives the bytes for
/// each rank in a scatter or an all-to-all. A reduce runs as a gather; a broadcast, all-reduce or
/// scan as an all-gather.
[[nodiscard]] PartsStorage exchange_encoded(World& world, Collective collective, Bytes encoded,
                                            const ElementType& type, int root,
                                            std::span<const std::size_t> byte_counts,
                                            const Site& site);

/// Throws UsageError unless there is one count for each rank and they add up to `value_count`.
void require_counts(World& world, Collective collective, const IndexList& counts,
                    std::size_t value_count, const Site& site);
[[noreturn]] void throw_unequal_lengths(World& world, const Site& site);

/// Serializes `values`, exchanges them, and deserializes what arrives.
template <class T>
[[nodiscard]] Parts<T> exchange_values(World& world, Collective collective,
                                       std::span<const T> values, int root, const Site& site,
                                       const IndexList* counts = nullptr) {
  static const ElementType type(typeid(T), 1, 1);
  Encoding encoding;
  std::vector<std::size_t> byte_counts;
  if (counts != nullptr) require_counts(world, collective, *counts, values.size(), site);
  for (std::size_t rank = 0; counts != nullptr && rank < counts->count; ++rank) {
    const std::size_t start = encoding.bytes.size();
    for (const T& value : values.first((*counts)[rank])) encoding.add(value);
    values = values.subspan((*counts)[rank]);
    byte_counts.push_back(encoding.bytes.size() - start);
  }
  for (const T& value : values) encoding.add(value);

  const PartsStorage parts =
      exchange_encoded(world, collective, encoding.bytes, type, root, byte_counts, site);
  std::vector<T> decoded;
  PartEnds ends(world.size());
  for (int rank = 0; rank < world.size(); ++rank) {
    for (Decoder decoder(parts.from(rank)); !decoder.done();) decoded.push_back(decode<T>(decoder));
    ends.add(rank, decoded.size() - ends.total());
  }
  return Parts<T>(std::move(decoded), std::move(ends));
}

template <class T>
void broadcast_values(World& world, std::span<T> values, int root, const Site& site) {
  Parts<T> parts =
      exchange_values<T>(world, Collective::broadcast,
                         values.first(world.rank() == root ? values.size() : 0), root, site);
  if (parts.values().size() != values.size()) throw_unequal_lengths(world, site);
  std::move(parts.values().begin(), parts.values().end(), values.begin());
}

/// Gathers `values`, and overwrites them with the left-to-right combination of `*initial`, unless
/// it is null, and the values of ranks 0 to `rank_count` - 1.
template <class T, class Op>
void combine_values(World& world, Collective collective, std::span<T> values, Op& op, int root,
                    int rank_count, const T* initial, const Site& site) {
  Parts<T> parts = exchange_values<T>(world, collective, values, root, site);
  if (initial != nullptr) std::fill(values.begin(), values.end(), *initial);
  for (int rank = 0; rank < rank_count; ++rank) {
    const std::span<T> part = parts.from(rank);
    if (part.size() != values.size()) throw_unequal_lengths(world, site);
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = rank == 0 && initial == nullptr ? std::move(part[i])
                                                  : static_cast<T>(op(values[i], part[i]));
    }
  }
}

}  // namespace bsp::detail
