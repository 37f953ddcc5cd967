#pragma once

#include <algorithm>
#include <span>
#include <vector>

namespace bsp::detail {

/// The ranks first, first + stride, ...
struct RankRange {
  int first = 0;
  int count = 0;
  int stride = 1;

  auto operator<=>(const RankRange&) const = default;

  [[nodiscard]] int operator[](int place) const { return first + (place * stride); }

  /// Takes in a higher `rank` if it can be the next. Any can be the second.
  [[nodiscard]] bool try_to_append(int rank) {
    if (count == 1) stride = rank - first;
    if (rank != (*this)[count]) return false;
    ++count;
    return true;
  }
};

/// `ranks`, which may be in any order, in rising ranges. Rows, columns and blocks take one.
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
