#pragma once

#include <array>

#include <bsp/gpu/array.hpp>

// The kernels behind the ghosts and the migration of gpu::Fields and gpu::Particles. They are the
// only part of these that nvcc compiles. All pointers are to device memory.
//
// A *column* is a field or a property, and a *row* its point or particle.
namespace bsp::detail {

using RowArray = gpu::Array<std::size_t>;

/// One partner's consecutive entries in a list of rows. In a buffer, its message starts after
/// `slot` rows of all columns, and has one column after the other.
struct MessagePart {
  std::size_t first;
  std::size_t count;
  std::size_t slot;
};

struct RowList {
  std::size_t count = 0;
  /// If it is null, the rows are consecutive from `first_row` on.
  const std::size_t* rows = nullptr;
  std::size_t first_row = 0;
  /// If it is null, all rows are one message.
  const MessagePart* parts = nullptr;
  std::size_t part_count = 0;
  /// The part that a rank sends to itself, or `part_count`.
  std::size_t own_part = 0;

  [[nodiscard]] BSP_KERNEL std::size_t row(std::size_t entry) const {
    return rows != nullptr ? rows[entry] : first_row + entry;
  }
};

/// Packs rows of columns into messages, or unpacks them.
struct RowCopy {
  struct Column {
    std::byte* values;
    std::size_t width;
    /// The widths of the columns before it.
    std::size_t offset_bytes;
    /// Set for positions, which gain `shifts[images[entry]]` as they are packed.
    bool is_shifted;
  };
  static constexpr std::size_t most_columns = 16;

  /// For the ledger.
  const char* kernel;
  bool packs;
  RowList list;
  std::byte* messages;
  std::byte* own_message;
  std::size_t row_bytes = 0;
  /// The widths of all columns are multiples of it: 1, 4 or 8.
  std::size_t word_bytes = 8;
  const std::size_t* images = nullptr;
  const std::array<double, 3>* shifts = nullptr;
  std::array<Column, most_columns> columns{};
  std::size_t column_count = 0;
};

void launch_row_copy(gpu::Device& device, const RowCopy& copy);

/// Sorts the rows of `list`, which are all below `row_limit`, into `rows`. `slots` then says where
/// each lies in a buffer that has the rank's own message after `own_slot` others.
void sort_rows(gpu::Device& device, const RowList& list, std::size_t own_slot,
               std::size_t row_limit, RowArray& rows, RowArray& slots);

/// The largest of `values`, or 0. Waits for the device.
[[nodiscard]] std::size_t largest_of(gpu::Device& device, gpu::Access<const std::size_t> values);

/// The positions of the owned particles.
struct OwnedPositions {
  const double* values;
  std::size_t count;
  std::size_t dimensions;
};

/// See DomainBlocks::is_own. A *stray* is a particle for which that is false.
struct OwnBlock {
  std::array<double, 3> low;
  std::array<double, 3> high;
};

/// Waits for the device.
[[nodiscard]] std::size_t count_strays(gpu::Device& device, const OwnedPositions& positions,
                                       const OwnBlock& block);
/// Sets `order` to the rows that stay, and then the strays, each in rising order. Both arrays are
/// resized.
void partition_strays(gpu::Device& device, const OwnedPositions& positions, const OwnBlock& block,
                      std::size_t stray_count, RowArray& scratch, RowArray& order);

/// A GhostSelection's geometry. An image's *key* is its place in the order of the messages.
struct NearImages {
  struct Axis {
    int reach;
    int below_count;
    int above_count;
    /// NearBlocks::below, and then NearBlocks::above.
    const double* limits;
  };
  std::array<Axis, 3> axes;
  /// For each image.
  const std::size_t* keys;
  std::size_t key_count;
};

/// Lists each particle once for each image that needs it, in order of key and row. `starts` gets
/// the first entry of each key, and the end. It waits for the device, and resizes all arrays.
void list_lent_rows(gpu::Device& device, const OwnedPositions& positions, const NearImages& images,
                    RowArray& keys, RowArray& rows, RowArray& scratch, RowArray& starts);

}  // namespace bsp::detail
