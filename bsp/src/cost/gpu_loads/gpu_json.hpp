#pragma once

#include <bsp/cost/model.hpp>

#include "cost/json/json_output.hpp"
#include "cost/json/json_section.hpp"

// The GPU operations in a model file. The readers throw FieldError.

namespace bsp::detail {

/// The keys of an entry in a phase's "gpu" list, but for its laws.
[[nodiscard]] GpuOperation read_typical_operation(JsonSection& section);
[[nodiscard]] OrderedJson json_of_typical(const GpuOperation& operation);

/// One of the "gpu_loads" of a run's phase. `part` has its operations.
[[nodiscard]] GpuLoad read_gpu_load(const Json& list, const ModelPart& part);
[[nodiscard]] OrderedJson json_of(const GpuLoad& load);

}  // namespace bsp::detail
