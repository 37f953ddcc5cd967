#pragma once

#include <optional>
#include <span>

#include <bsp/cost/prediction.hpp>

#include "cost/network/exchange.hpp"

namespace bsp::detail {

/// What a rank's GPU operations add to its supersteps.
struct GpuTimes {
  /// To their compute; and the part of that during which their exchange is under way.
  double compute_seconds = 0;
  double overlapped_seconds = 0;
  /// To their exchange. Empty unless that is between device memories.
  std::optional<DeviceMessages> messages = std::nullopt;

  [[nodiscard]] double seconds() const {
    return compute_seconds + (messages ? messages->staging_seconds : 0);
  }
};

/// As `GpuCost::of`, but its UsageError names the kernel.
[[nodiscard]] GpuCost cost_on(const Gpu& gpu, const GpuOperation& operation);

/// Whether the superstep's own exchange can run beside those of `work`'s operations that are marked
/// as overlapped. If not, they were issued while another one was under way.
[[nodiscard]] bool can_overlap(const Superstep& step, const GpuWork& work);

/// A job's size, and the peak device memory of its fullest rank.
struct GpuJob {
  int p;
  Estimate rank_bytes;
};

/// A job placed on cards: which ranks share one, what the cards share of their node, and how
/// messages reach them.
class GpuTarget {
 public:
  /// `model` is `classic` or `refined`. In the classic one cards share nothing, and all copies
  /// count as compute. `machine` must outlive this.
  GpuTarget(const Machine& machine, const PredictOptions& options, const GpuJob& job,
            CostModel model);

  [[nodiscard]] const Gpu& gpu() const { return placement_.gpu; }
  /// With the turns of the card's other ranks.
  [[nodiscard]] GpuCost cost_of(const GpuOperation& operation) const;
  /// The result refers to this object.
  [[nodiscard]] GpuTimes times_of(std::span<const GpuOperation> operations) const;

  /// Gives `prediction`, which has its times, the `sums` of its operations with what follows from
  /// the placement, adds the warnings, and widens its interval.
  void conclude(Prediction& prediction, const GpuEstimate& sums,
                std::vector<KernelRow> kernels) const;

 private:
  [[nodiscard]] double on_node_seconds(const GpuOperation& operation) const;
  /// The factor by which the card's times may be longer.
  [[nodiscard]] double doubt() const;
  [[nodiscard]] std::optional<CpuComparison> compare_with_cpus(const Prediction& prediction,
                                                               const GpuEstimate& sums) const;

  const Machine& machine_;
  GpuJob job_;
  bool is_refined_;
  /// The ranks on the fullest node.
  int busy_ranks_;
  /// Without sums.
  GpuPrediction placement_;
  /// The card, with the speed that its link has in a full node.
  Gpu loaded_gpu_;
  Link peer_link_;
  std::vector<std::string> assumptions_;
};

}  // namespace bsp::detail
