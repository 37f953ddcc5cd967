#pragma once

#include <functional>
#include <optional>
#include <string>

#include <bsp/cost/hardware.hpp>

// A barrier takes longer than its rounds of messages explain: the ranks of a node share a link, and
// all wait for any that is interrupted. Measured collectives say by how much. The factor applies to
// every barrier, but not to the payload: a long reduction is priced by bsp's own messages, and not
// by the algorithm that MPI would choose for it.

namespace bsp::detail {

struct Correction {
  /// What to multiply the modelled time by.
  double factor = 1;
  /// The fraction by which the result may be off, and why; empty within the measured range.
  double uncertainty = 0;
  std::string caveat{};
};

/// The time of a barrier without any correction, by nodes and ranks per node.
using ModelledBarrier = std::function<double(double, double)>;

/// The correction on `nodes` nodes, at least 2. It comes from the link's all-reduces if `reduces`
/// is set, and otherwise from its barriers; each kind stands in where the other is missing.
/// Empty if no measurement bears on that placement.
[[nodiscard]] std::optional<Correction> correction_for(const Link& link, bool reduces, double nodes,
                                                       double per_node,
                                                       const ModelledBarrier& modelled);

}  // namespace bsp::detail
