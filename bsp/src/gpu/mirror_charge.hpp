#pragma once

#include <limits>

#include "core/memory/memory_scope.hpp"
#include "gpu/residence.hpp"

namespace bsp::detail {

/// In a rehearsal, counts the parts of a host mirror that have been in use as the program's memory.
/// The others have no pages.
class MirrorCharge {
 public:
  /// `bytes` are offsets into the mirror.
  void touch(Range bytes) {
    if (running_rank_memory() == nullptr) return;
    {
      const UncountedMemory uncounted;
      for (const Range fresh : used_.parts(bytes, Residence::Side::device))
        used_bytes_ += fresh.count;
      used_.set(bytes, Residence::Side::host);
    }
    charge_.raise_to(used_bytes_, used_bytes_, &RankMemory::program);
  }

 private:
  Residence used_{std::numeric_limits<std::size_t>::max(), Residence::Side::device};
  std::size_t used_bytes_ = 0;
  MemoryCharge charge_;
};

}  // namespace bsp::detail
