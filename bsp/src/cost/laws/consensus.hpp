#pragma once

#include <span>
#include <vector>

#include "cost/laws/candidates.hpp"

namespace bsp::detail {

/// Indices of candidates.
struct Consensus {
  /// The likely one that lies nearest to the other likely ones.
  std::size_t chosen;
  /// Those that mark the ends of the likely range at some far point.
  std::vector<std::size_t> rivals;
};

/// Compares the candidates, of which there is at least one, at the points from `first_far_point` to
/// before `point_count`. Each has a say by its score.
[[nodiscard]] Consensus find_consensus(std::span<const Candidate> candidates,
                                       std::size_t first_far_point, std::size_t point_count);

}  // namespace bsp::detail
