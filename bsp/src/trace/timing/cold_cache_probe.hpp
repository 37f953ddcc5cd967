#pragma once

#include <vector>

#include "trace/format.hpp"

namespace bsp::detail::trace {

/// Measures what it costs a rank of a rehearsal that others have used its core: now and then, on
/// getting its turn back, it reads a buffer of its own twice, and compares the times.
class ColdCacheProbe {
 public:
  /// The sums go into `header`.
  explicit ColdCacheProbe(Header& header) : header_(header) {}

  /// Call it when other ranks have run. Returns whether it took time.
  bool note_switch();

 private:
  [[nodiscard]] Nanoseconds time_one_pass() const;

  Header& header_;
  std::vector<std::uint64_t> buffer_;
  std::uint64_t switch_count_ = 0;
};

}  // namespace bsp::detail::trace
