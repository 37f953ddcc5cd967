#pragma once

#include "cost/fit/amounts.hpp"

// Turns the sums that a part's GPU laws give back into launches and copies that can be priced one
// by one, so that waves and tiles are those of the new size. Items grow along the axes on which the
// runs differ. A block's threads, registers, shared memory and stride stay as in the nearest run.

namespace bsp::detail {

class GpuSynthesis {
 public:
  /// `supersteps` is the part's "S". `point` must outlive this.
  GpuSynthesis(const ModelPoint& point, std::size_t part, const Estimate& supersteps);

  /// The operations of each rank that may be the slowest, in one of the three scenarios. They
  /// differ among themselves as those of the nearest run do.
  [[nodiscard]] std::vector<std::vector<GpuOperation>> loads(Variables Scenarios::* scenario) const;

 private:
  /// What carries the operations at one place from the nearest run to the point.
  struct Growth {
    Variables seen;
    Scenarios amounts;
    /// The axes along which the runs' launches differ.
    std::array<bool, 3> grows{};
    /// Whether they have a fixed number of blocks, which loop over the items.
    bool has_growing_tile = false;
  };

  [[nodiscard]] static Launch stretched(Launch launch, const Growth& growth,
                                        const Variables& amounts);

  const ModelPart& part_;
  /// A lone rank has no messages to copy.
  bool is_alone_;
  std::vector<GpuLoad> seen_loads_;
  /// For each of `part_.gpu`.
  std::vector<Growth> growths_;
};

/// The fewest ranks, one on each card, at which the model's problem surely fits in cards of this
/// size, and from which on it may. Empty if no count is sure to suffice.
[[nodiscard]] std::optional<Estimate> least_ranks_to_fit(const ModelPoint& point,
                                                         double card_bytes);

}  // namespace bsp::detail
