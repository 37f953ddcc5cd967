#pragma once

#include <bsp/distribution/distribution.hpp>

#include "checkpoint/storage/rank_file.hpp"
#include "checkpoint/storage/stored_array.hpp"
#include "collectives/received_parts.hpp"

namespace bsp::detail {

/// Moves arrays between the ranks and a file, through buffers of a fraction of a rank's share.
///
/// A file system is slow at short pieces, such as the rows of a block. So unless each rank's
/// elements are consecutive, the array is cut into p ranges, and each rank collects one and writes
/// it, a window at a time. This is MPI-IO's two-phase method, on supersteps.
class ArrayIo {
 public:
  /// These copy a rank's elements, from a local index on, into or out of the bytes.
  using Pack = FunctionRef<void(std::size_t, MutableBytes)>;
  using Unpack = FunctionRef<void(std::size_t, Bytes)>;

  ArrayIo(World& world, std::string path, RankFile::Mode mode);

  /// A range is cut into this many windows at any size, so that the supersteps and the memory of a
  /// save follow simple laws, which a small rehearsal shows.
  static constexpr std::size_t round_count = 32;
  [[nodiscard]] static std::size_t window_length(std::size_t range_length) {
    return 1 + (range_length / round_count);
  }

  /// Which of its windows a rank collects in a round. If all took the same, they would often need
  /// the same few ranks' rows at once.
  [[nodiscard]] static std::size_t window_in(std::size_t round, std::size_t rank) {
    return (round + (stagger * rank)) % round_count;
  }
  /// The inverse.
  [[nodiscard]] static std::size_t round_of(std::size_t window, std::size_t rank) {
    return (window + ((round_count - stagger) * rank)) % round_count;
  }

  [[nodiscard]] World& world() const { return world_; }
  [[nodiscard]] RankFile& file() { return file_; }

  /// These do not communicate. Local index 0 is the array's element `first`. Writing adds this
  /// rank's part to the array's checksum.
  void write_piece(StoredArray& array, std::size_t first, Bytes elements);
  void write_range(StoredArray& array, std::size_t first, std::size_t count, Pack pack);
  void read_range(const StoredArray& array, std::size_t first, std::size_t count, Unpack unpack);
  /// Reads a p-th of the array, and returns that part of its checksum.
  [[nodiscard]] std::uint64_t checksum_of_share(const StoredArray& array);

  /// Collective.
  void write(StoredArray& array, const Distribution& distribution, Pack pack);
  void read(const StoredArray& array, const Distribution& distribution, Unpack unpack);

 private:
  static constexpr std::size_t stagger = 13;

  void exchange(const char* label);

  World& world_;
  RankFile file_;
  Buffer window_{MemoryBlock::Use::temporary};
  Buffer outgoing_{MemoryBlock::Use::temporary};
  std::vector<PartRun> parts_;
  ReceivedParts incoming_;
};

}  // namespace bsp::detail
