#pragma once

#include <vector>

#include "core/buffer.hpp"
#include "transport/transport.hpp"

namespace bsp::detail {

/// Reduces shares along a binary tree that depends only on the rank numbers: (0, 1), (2, 3), then
/// (0..1, 2..3) and so on. The result is therefore bitwise the same, whichever rank combines two
/// subtrees, and whenever it does.
class SubtreeFolder {
 public:
  /// Combines all sibling subtrees among `shares`, which must be sorted, disjoint and of equal
  /// size. If they cover all ranks, one share remains, which is written to `whole` unless that is
  /// null. The result is valid until the next call.
  std::span<const Share> fold(std::span<const Share> shares, int rank_count, Combiner combiner,
                              std::byte* whole = nullptr);

  /// Like `fold`, for use inside a barrier, which must complete. Returns `shares` unchanged if
  /// `control` shows a failure or a mismatch, if there is no `combiner`, or if it throws. In the
  /// last case each rank gets the exception again when it folds the remaining shares.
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
