#pragma once

#include <bsp/cost/import.hpp>

#include "cost/import/measurements.hpp"

// Turns measurements into the figures of a Machine or a Gpu. Each function adds what it assumes to
// their `assumed`.

namespace bsp::detail::importer {

/// Sets `machine.r`, and returns the node.
[[nodiscard]] Node derive_node(const Measurements& found, const ImportOptions& options,
                               Machine& machine);

/// Sets `machine.inside` and `machine.between`. Every collective must have its node count.
void derive_links(const Measurements& found, const Node& node, Machine& machine);

/// A GPU with the measured figures, and the others from `base` or else from the bundled card that
/// the runs name. `memory_bytes` is 0 if it is not given. Throws UsageError for runs of different
/// cards.
[[nodiscard]] Gpu derive_gpu(const GpuMeasurements& found, const std::optional<Gpu>& base,
                             double memory_bytes);

/// `value` to the 4 digits that a benchmark can vouch for, so that a machine file is easy to read.
[[nodiscard]] double rounded(double value);

/// The spread of figures that are assumed, or taken from other programs than bsp.
inline constexpr double imported_spread = 0.3;

}  // namespace bsp::detail::importer
