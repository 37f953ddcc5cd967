#pragma once

#include "collectives/transfer.hpp"

namespace bsp::detail {

/// The whole parts that a rank has received in one `transfer`. Unlike an all-to-all it needs no
/// list of p counts. Its memory is used again by the next exchange.
class ReceivedParts {
 public:
  /// Collective: sends the `parts` of `input`.
  void exchange(Team& team, const Call& call, Bytes input, std::span<const PartRun> parts);

  /// In order of source rank.
  [[nodiscard]] Bytes all() const { return bytes_.bytes(); }
  /// Calls `visit` with each rank's part. Not after `take`.
  void for_each(FunctionRef<void(Bytes)> visit) const;
  /// Returns the next `size_bytes` of what `rank` has sent, which must be that long.
  [[nodiscard]] Bytes take(int rank, std::size_t size_bytes);

 private:
  struct Source {
    int rank;
    std::size_t offset;
  };

  [[nodiscard]] Source& source(int rank) {
    return *std::ranges::lower_bound(sources_, rank, {}, &Source::rank);
  }

  std::vector<Source> sources_;
  Buffer bytes_{MemoryBlock::Use::temporary};
};

}  // namespace bsp::detail
