#pragma once

#include <vector>

#include "core/buffer.hpp"
#include "transport/transport.hpp"

namespace bsp::detail {

/// Reduces along the one binary tree that rank numbers fix: (0, 1), (2, 3), then (0..1, 2..3) and
/// so on. Whoever joins two subtrees, and whenever, the result has the same bits.
class SubtreeFolder {
 public:
  /// Joins all siblings among `shares`, which are sorted, disjoint and of one size. Given every
  /// rank's, one share remains, and it is written to `whole` if that is not null. The result is
  /// valid until the next call.
  std::span<const Share> fold(std::span<const Share> shares, int rank_count, Combiner combiner,
                              std::byte* whole = nullptr);

  /// For a barrier, which must go on: returns `shares` as they are unless `control` shows that all
  /// are values of one type, and `combiner` is set and does not throw. Each rank meets the
  /// exception again when it folds what is left.
  std::span<const Share> try_to_fold(std::span<const Share> shares, int rank_count,
                                     const Control& control, Combiner combiner);

  void trim() { trim_all({&values_}); }

 private:
  std::vector<Share> stack_;
  Buffer values_;
};

/// Sorts `shares`, and drops each one that another covers.
void keep_largest_subtrees(std::vector<Share>& shares);

}  // namespace bsp::detail
