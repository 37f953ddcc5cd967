#pragma once

#include <bsp/cost/hardware.hpp>

#include "cost/ledger_writer/core_rates.hpp"
#include "probe/trials.hpp"

namespace bsp::detail {

/// Measures flop rate and memory bandwidth, with all ranks busy and with one rank of each node
/// busy.
class NodeProbe {
 public:
  /// Collective. `most_per_node` is the same on all ranks.
  NodeProbe(Trials& trials, bool is_leader, int most_per_node, double memory_bytes);

  [[nodiscard]] std::vector<double> flop_rates() const;
  /// The measured Node, given the flop rate `r` under load. LinkProbe sets the cost of a put.
  [[nodiscard]] Node node(double r) const;
  /// Evicts the caches by passing over up to `set_bytes` of memory.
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
