#pragma once

#include <optional>
#include <string>
#include <vector>

#include <bsp/cost/gpu.hpp>

#include "cost/import/measurements.hpp"

// What the names that CUDA gives to cards say, such as "Tesla V100-SXM2-16GB".

namespace bsp::detail::importer {

/// The first run of each differently named card, those that measured memory first. Throws
/// UsageError unless they are variants of one model whose memories are about as fast.
[[nodiscard]] std::vector<GpuRun> named_cards(const GpuMeasurements& found);

/// The bundled card whose name is a part of `device`.
[[nodiscard]] std::optional<Gpu> bundled_model_of(const std::string& device);

/// The memory that `device` names, or 0.
[[nodiscard]] double memory_bytes_in(const std::string& device);

/// Whether `device` is a part of a card, such as "A100-SXM4-40GB MIG 3g.20gb".
[[nodiscard]] bool is_partition(const std::string& device);

}  // namespace bsp::detail::importer
