#pragma once

#include <bsp/cost/hardware.hpp>

#include "core/kernels.hpp"
#include "probe/trials.hpp"

namespace bsp::detail {

/// Measures the cores and the memory: on all ranks at once, and on one of each node alone.
class NodeProbe {
 public:
  /// Collective. `most_per_node` is the same on all ranks.
  NodeProbe(Trials& trials, bool is_leader, int most_per_node, double memory_bytes);

  [[nodiscard]] std::vector<double> flop_rates() const;
  /// All but the cost of a put, and the name of the processor.
  [[nodiscard]] Node node(double r) const;
  /// Empties the caches, of up to `set_bytes`.
  void sweep(std::size_t set_bytes) { sweep_.run(std::min(set_bytes, largest_set_bytes_)); }

 private:
  int ranks_;
  double memory_bytes_;
  std::size_t largest_set_bytes_;
  Daxpy daxpy_;
  Sweep sweep_;
  const Trial* flops_;
  const Trial* flops_alone_ = nullptr;
  Series memory_;
  Series memory_alone_;
  const Trial* first_touch_;
};

}  // namespace bsp::detail
