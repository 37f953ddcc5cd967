#include "gpu/ghosts/kernels.hpp"

#include <cstring>

#include <bsp/gpu/algorithms.hpp>

namespace bsp::detail {
namespace {

using ReadRows = gpu::View<const std::size_t>;
using WrittenRows = gpu::View<std::size_t>;

/// Where an entry of a RowList belongs.
struct ListEntry {
  std::size_t row;
  MessagePart part;
  bool is_own;
};

BSP_KERNEL ListEntry entry_of(const RowList& list, std::size_t entry) {
  const std::size_t row = list.row(entry);
  if (list.parts == nullptr) return {row, {0, list.count, 0}, false};
  // The last part that starts here or before, since those before it may be empty.
  std::size_t low = 0;
  for (std::size_t end = list.part_count; low + 1 < end;) {
    const std::size_t middle = (low + end) / 2;
    (list.parts[middle].first <= entry ? low : end) = middle;
  }
  return {row, list.parts[low], low == list.own_part};
}

/// A GPU copies byte by byte unless it is told the alignment.
template <std::size_t WordBytes>
BSP_KERNEL void copy_words(std::byte* to, const std::byte* from, std::size_t size_bytes) {
  for (std::size_t at = 0; at < size_bytes; at += WordBytes) {
    std::memcpy(__builtin_assume_aligned(to + at, WordBytes),
                __builtin_assume_aligned(from + at, WordBytes), WordBytes);
  }
}

template <std::size_t WordBytes>
struct CopyRow {
  RowCopy copy;

  BSP_KERNEL void operator()(std::size_t entry, std::size_t place) const {
    const RowCopy::Column column = copy.columns[place];
    const auto [row, part, is_own] = entry_of(copy.list, entry);
    std::byte* value = column.values + (row * column.width);
    std::byte* packed = (is_own ? copy.own_message : copy.messages) + (part.slot * copy.row_bytes) +
                        (part.count * column.offset_bytes) + ((entry - part.first) * column.width);
    if (!copy.packs) return copy_words<WordBytes>(value, packed, column.width);
    if (!column.is_shifted) return copy_words<WordBytes>(packed, value, column.width);
    for (std::size_t axis = 0; axis < column.width / sizeof(double); ++axis) {
      const double shift = copy.shifts[copy.images[entry]][axis];
      double x = reinterpret_cast<const double*>(value)[axis];
      if (shift != 0) x += shift;
      copy_words<WordBytes>(packed + (axis * sizeof x), reinterpret_cast<std::byte*>(&x), sizeof x);
    }
  }
};

BSP_KERNEL std::size_t is_stray(const OwnedPositions& positions, const OwnBlock& block,
                                std::size_t row) {
  bool is_inside = true;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (axis >= positions.dimensions) break;
    const double x = positions.values[(row * positions.dimensions) + axis];
    is_inside &= x >= block.low[axis] && x < block.high[axis];
  }
  return is_inside ? 0 : 1;
}

/// How many blocks below and above this rank's need a particle, along each axis.
struct ImageRange {
  std::array<int, 3> below{};
  std::array<int, 3> above{};
};

BSP_KERNEL ImageRange range_of(const OwnedPositions& positions, const NearImages& images,
                               std::size_t row) {
  ImageRange range;
  for (std::size_t at = 0; at < 3; ++at) {
    if (at >= positions.dimensions) break;
    const double x = positions.values[(row * positions.dimensions) + at];
    const NearImages::Axis& axis = images.axes[at];
    for (int i = 0; i < axis.below_count; ++i) range.below[at] += x <= axis.limits[i] ? 1 : 0;
    for (int i = 0; i < axis.above_count; ++i)
      range.above[at] += x >= axis.limits[axis.below_count + i] ? 1 : 0;
  }
  return range;
}

/// The traffic of a kernel that reads all positions, and so many indices for each.
double bytes_with(const OwnedPositions& positions, std::size_t index_count) {
  return static_cast<double>(positions.count * (positions.dimensions + index_count) * 8);
}

struct Larger {
  BSP_KERNEL std::size_t operator()(std::size_t one, std::size_t other) const {
    return one < other ? other : one;
  }
};

}  // namespace

void launch_row_copy(gpu::Device& device, const RowCopy& copy) {
  std::size_t entry_bytes = 0;
  for (const RowCopy::Column& column : std::span(copy.columns).first(copy.column_count))
    entry_bytes += (2 * column.width) + (copy.list.rows != nullptr ? sizeof(std::size_t) : 0);
  const gpu::Kernel kernel{.name = copy.kernel,
                           .bytes = static_cast<double>(copy.list.count * entry_bytes),
                           .block = {256}};
  const gpu::Extent<2> items(copy.list.count, copy.column_count);
  if (copy.word_bytes == 8) return device.launch(kernel, items, CopyRow<8>{copy});
  if (copy.word_bytes == 4) return device.launch(kernel, items, CopyRow<4>{copy});
  device.launch(kernel, items, CopyRow<1>{copy});
}

void sort_rows(gpu::Device& device, const RowList& list, std::size_t own_slot,
               std::size_t row_limit, RowArray& rows, RowArray& slots) {
  rows.resize(list.count);
  slots.resize(list.count);
  device.launch({.name = "(list ghosts)", .bytes = 24 * static_cast<double>(list.count)},
                list.count, gpu::overwrite(rows), gpu::overwrite(slots),
                [list, own_slot] BSP_KERNEL(std::size_t i, WrittenRows row, WrittenRows slot) {
                  const ListEntry entry = entry_of(list, i);
                  row[i] = entry.row;
                  slot[i] = (entry.is_own ? own_slot : entry.part.slot) + i - entry.part.first;
                });
  gpu::sort_by_key(device, gpu::update(rows), gpu::update(slots), gpu::KeysBelow{row_limit});
}

std::size_t largest_of(gpu::Device& device, gpu::Access<const std::size_t> values) {
  return device.reduce({.name = "(select)", .bytes = 8 * static_cast<double>(values.size())},
                       values.size(), std::size_t{0}, Larger{}, values,
                       [] BSP_KERNEL(std::size_t i, ReadRows all) { return all[i]; });
}

std::size_t count_strays(gpu::Device& device, const OwnedPositions& positions,
                         const OwnBlock& block) {
  return device.reduce(
      {.name = "(migrate)", .bytes = bytes_with(positions, 0)}, positions.count, std::size_t{0},
      std::plus<>(),
      [positions, block] BSP_KERNEL(std::size_t row) { return is_stray(positions, block, row); });
}

void partition_strays(gpu::Device& device, const OwnedPositions& positions, const OwnBlock& block,
                      std::size_t stray_count, RowArray& scratch, RowArray& order) {
  const std::size_t count = positions.count;
  const std::size_t staying = count - stray_count;
  scratch.resize(count + 1);
  order.resize(count);
  device.launch({.name = "(migrate)", .bytes = bytes_with(positions, 1)}, count + 1,
                gpu::overwrite(scratch),
                [positions, block] BSP_KERNEL(std::size_t row, WrittenRows flags) {
                  flags[row] = row < positions.count ? is_stray(positions, block, row) : 0;
                });
  gpu::exclusive_scan(device, gpu::read(scratch), gpu::overwrite(scratch), 0);
  device.launch({.name = "(migrate)", .bytes = 16 * static_cast<double>(count)}, count,
                gpu::read(scratch), gpu::overwrite(order),
                [staying] BSP_KERNEL(std::size_t row, ReadRows before, WrittenRows rows) {
                  const bool leaves = before[row + 1] > before[row];
                  rows[leaves ? staying + before[row] : row - before[row]] = row;
                });
}

void list_lent_rows(gpu::Device& device, const OwnedPositions& positions, const NearImages& images,
                    RowArray& keys, RowArray& rows, RowArray& scratch, RowArray& starts) {
  scratch.resize(positions.count + 1);
  device.launch({.name = "(list ghosts)", .bytes = bytes_with(positions, 1)}, scratch.size(),
                gpu::overwrite(scratch),
                [positions, images] BSP_KERNEL(std::size_t row, WrittenRows counts) {
                  const ImageRange range =
                      row < positions.count ? range_of(positions, images, row) : ImageRange{};
                  std::size_t blocks = 1;
                  for (std::size_t at = 0; at < 3; ++at)
                    blocks *= 1 + range.below[at] + range.above[at];
                  counts[row] = blocks - 1;
                });
  gpu::exclusive_scan(device, gpu::read(scratch), gpu::overwrite(scratch), 0);
  const std::size_t total = scratch.host_read(positions.count, 1)[0];
  keys.resize(total);
  rows.resize(total);
  device.launch({.name = "(list ghosts)",
                 .bytes = bytes_with(positions, 1) + (16 * static_cast<double>(total))},
                positions.count, gpu::read(scratch), gpu::overwrite(keys), gpu::overwrite(rows),
                [positions, images] BSP_KERNEL(std::size_t row, ReadRows firsts, WrittenRows key,
                                               WrittenRows lent) {
                  const ImageRange range = range_of(positions, images, row);
                  const auto place = [&](std::size_t outer, std::size_t at, int offset) {
                    return (outer * ((2 * images.axes[at].reach) + 1)) +
                           (offset + images.axes[at].reach);
                  };
                  std::size_t entry = firsts[row];
                  for (int i = -range.below[0]; i <= range.above[0]; ++i) {
                    for (int j = -range.below[1]; j <= range.above[1]; ++j) {
                      for (int k = -range.below[2]; k <= range.above[2]; ++k) {
                        if (i == 0 && j == 0 && k == 0) continue;
                        key[entry] = images.keys[place(place(place(0, 0, i), 1, j), 2, k)];
                        lent[entry++] = row;
                      }
                    }
                  }
                });
  gpu::sort_by_key(device, gpu::update(keys), gpu::update(rows), gpu::KeysBelow{images.key_count});
  starts.resize(images.key_count + 1);
  gpu::find_starts(device, gpu::read(keys), gpu::overwrite(starts));
}

}  // namespace bsp::detail
