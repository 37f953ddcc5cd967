#pragma once

#include <optional>

#include "cost/fit/amounts.hpp"
#include "cost/network/locality.hpp"

// Turns the sums that a part's laws give back into supersteps that can be priced one by one.

namespace bsp::detail {

class StepSynthesis {
 public:
  /// `point` must outlive this.
  StepSynthesis(const ModelPoint& point, std::size_t part);

  /// Supersteps with these `amounts`. They differ among themselves as those of the nearest run do,
  /// and are all alike if there is none.
  [[nodiscard]] std::vector<StepClass> steps(const Variables& amounts) const;
  /// For one class of `steps`. Empty if no run says who sent to whom.
  [[nodiscard]] std::optional<Locality> locality(const StepClass& steps, int ranks_per_node) const;

 private:
  [[nodiscard]] std::vector<StepClass> stretched(const Variables& amounts) const;
  /// For a collective whose values are of these `lengths`, each of which takes its own algorithm.
  [[nodiscard]] std::vector<StepClass> by_length(Variables amounts,
                                                 std::span<const ValueLength> lengths) const;
  /// The protocol that the runs used for messages nearest in size to those of `steps`.
  [[nodiscard]] Method method_for(const StepClass& steps) const;

  const ModelPoint& point_;
  std::size_t part_;
  const RunSummary* nearest_ = nullptr;
};

}  // namespace bsp::detail
