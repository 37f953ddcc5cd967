#pragma once

#include <algorithm>
#include <span>
#include <vector>

namespace bsp::detail {

/// The `count` ranks first, first + stride, first + 2 stride, and so on.
struct RankRange {
  int first = 0;
  int count = 0;
  int stride = 1;

  auto operator<=>(const RankRange&) const = default;

  [[nodiscard]] int operator[](int place) const { return first + (place * stride); }

  /// Appends a higher `rank` if it continues the range, and returns whether it did. The second rank
  /// always does, since it sets the stride.
  [[nodiscard]] bool try_to_append(int rank) {
    if (count == 1) stride = rank - first;
    if (rank != (*this)[count]) return false;
    ++count;
    return true;
  }
};

/// Compresses `ranks`, given in any order, into ascending ranges. A row or column of a process
/// grid, or a contiguous block of ranks, needs only one.
[[nodiscard]] inline std::vector<RankRange> ranges_of(std::span<const int> ranks) {
  std::vector<int> sorted(ranks.begin(), ranks.end());
  std::ranges::sort(sorted);
  std::vector<RankRange> ranges;
  for (const int rank : sorted) {
    if (ranges.empty() || !ranges.back().try_to_append(rank)) ranges.push_back({rank, 1});
  }
  return ranges;
}

}  // namespace bsp::detail
