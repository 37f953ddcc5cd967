#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "cost/pricing/gpu_target.hpp"

namespace bsp::detail {

/// Sums the costs of a run's GPU operations, in total and by kernel.
class GpuSums {
 public:
  /// `target` must outlive this.
  explicit GpuSums(const GpuTarget& target) : target_(target) {}

  void add(std::span<const GpuOperation> operations, double weight);
  /// `other` must have no ends.
  void add(const GpuSums& other);
  [[nodiscard]] double seconds() const { return total_.seconds(); }
  /// For a fitted Model: adds the operations that its laws give at the ends of their intervals.
  void add_ends(std::span<const GpuOperation> low, std::span<const GpuOperation> high,
                double weight);
  /// As `GpuTarget::conclude`.
  void conclude(Prediction& prediction) const { target_.conclude(prediction, total_, rows_); }

 private:
  void add_to_row(const std::string& kernel, const GpuCost& cost, double weight,
                  const std::optional<Launch>& launch);
  [[nodiscard]] KernelRow& row_of(const std::string& kernel);

  const GpuTarget& target_;
  GpuEstimate total_;
  std::vector<KernelRow> rows_;
  std::map<std::string, std::size_t> places_;
};

}  // namespace bsp::detail
