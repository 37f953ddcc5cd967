#pragma once

#include <memory>
#include <optional>

#include "cost/clocks/clocks.hpp"
#include "cost/pricing/gpu_pricer.hpp"
#include "cost/pricing/imbalance.hpp"
#include "cost/pricing/refined.hpp"

namespace bsp::detail {

/// Prices each superstep of a ledger with the refined model. The only measured times that it reads
/// are compute times.
class RefinedPricer {
 public:
  RefinedPricer(const Ledger& records, const Machine& machine, const Node& node,
                const PredictOptions& options, const Localities& localities);

  [[nodiscard]] Price price(const Superstep& step, std::size_t row,
                            std::optional<DeviceMessages> device);
  void conclude(Prediction& prediction) const { target_.conclude(prediction, has_timed_); }

 private:
  [[nodiscard]] Price price_compute(const Superstep& step, const Exchange& exchange,
                                    std::size_t row);

  int p_;
  bool has_set_size_;
  const Machine& machine_;
  const Node& node_;
  Target target_;
  Imbalance imbalance_;
  std::map<RowName, Locality, std::less<>> localities_;
  FreshMemory fresh_memory_;
  double burst_seconds_ = 0;
  bool has_timed_ = false;
};

/// Builds a Prediction in one pass over the supersteps. Whether the classic w is declared or timed
/// is known only at the end, so it keeps Clocks for both.
class Predictor {
 public:
  /// `machine` must outlive this.
  Predictor(const Ledger& records, const Machine& machine, const PredictOptions& options,
            const Localities& localities, bool has_gpu_work);

  /// `row` is the result of `Profile::add`. Returns the superstep's price; in the classic model
  /// that uses timed work until the ledger has declared any.
  Price add(const Superstep& step, std::size_t row);
  [[nodiscard]] Prediction finish(const Ledger& ledger, const Profile& profile) const;

 private:
  Price add_with_host_times(const Superstep& step, std::size_t row);

  int p_;
  Machine machine_;
  std::optional<RefinedPricer> pricer_;
  /// Null unless the ledger has GPU work or the options describe GPUs; the second also without
  /// `pricer_`.
  std::unique_ptr<GpuPricer> classic_gpu_;
  std::unique_ptr<GpuPricer> refined_gpu_;
  NeighbourGraphs graphs_;
  Clocks declared_;
  Clocks timed_;
  Clocks refined_;
  bool declares_work_;
  bool has_groups_ = false;
};

}  // namespace bsp::detail
