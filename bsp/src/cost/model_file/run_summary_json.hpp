#pragma once

#include <bsp/cost/model.hpp>

#include "cost/json/json_output.hpp"
#include "cost/json/json_section.hpp"

// The "runs" of a model file. The readers throw FieldError.

namespace bsp::detail {

/// The members of an object, or none if `value` is null.
[[nodiscard]] const Json::object_t& members_of(const Json* value, std::string_view key);

[[nodiscard]] Recording read_timing(JsonSection& section);
void add_timing(OrderedJson& object, const Recording& timing);

/// The run must have the variables and the parts of `model`.
[[nodiscard]] RunSummary read_run(const Json& object, Model& model);
[[nodiscard]] OrderedJson json_of(const RunSummary& run);

}  // namespace bsp::detail
