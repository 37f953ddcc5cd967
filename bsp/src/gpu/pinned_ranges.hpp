#pragma once

#include <map>

#include "gpu/driver/driver.hpp"

namespace bsp::detail {

/// The page-locked parts of one array's host mirror.
///
/// Pinning makes pages resident, so only those that long copies touch are pinned. CUDA refuses a
/// copy that lies partly in a pinned range, so ranges are joined or released to prevent that.
class PinnedRanges {
 public:
  /// Makes `bytes` part of one pinned range. If the driver cannot pin, copies are merely slower.
  void pin(Driver& driver, MutableBytes bytes);
  /// Releases the ranges that cover a part of `bytes`, but not all.
  void release_straddled(MutableBytes bytes);

 private:
  struct Pinned {
    std::byte* end;
    Allocation pinning;
  };
  using Ranges = std::map<std::byte*, Pinned>;

  [[nodiscard]] std::pair<Ranges::iterator, Ranges::iterator> overlapping(MutableBytes bytes);
  [[nodiscard]] bool covers(MutableBytes bytes);

  Ranges ranges_;
};

}  // namespace bsp::detail
