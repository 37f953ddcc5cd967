#pragma once

#include <span>

#include "checkpoint/storage/stored_array.hpp"

// All that a checkpoint asks of the HDF5 library. Only rank 0 calls it, and only for the file's
// structure; the ranks read and write the values at the offsets that it gives. So a serial HDF5
// suffices, with any MPI or none.

namespace bsp::detail {

/// Throws Error if bsp was built without HDF5.
void require_hdf5();

/// The bytes of a file that are no array's values.
struct FileStructure {
  struct Piece {
    std::uint64_t offset;
    std::vector<std::byte> bytes;
  };

  std::vector<Piece> pieces;
  std::uint64_t file_bytes = 0;
};

/// Sets the offset of each array, in a way that does not depend on the checksums. It touches no
/// disk, since HDF5 cannot close a file that it has failed to write.
[[nodiscard]] FileStructure lay_out_file(std::span<StoredArray> arrays);

struct FoundArray {
  /// Its `extents` are the whole shape.
  StoredArray array;
  /// Why bsp cannot read it, if that is so.
  std::string obstacle;
};

/// Lists the datasets of a checkpoint. Throws std::runtime_error, with the cause, for a file that
/// is no checkpoint of a known version, or whose structure is damaged.
[[nodiscard]] std::vector<FoundArray> list_arrays(const std::string& path);

}  // namespace bsp::detail
