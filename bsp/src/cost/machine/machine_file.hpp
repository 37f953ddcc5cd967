#pragma once

#include <bsp/cost/machine.hpp>

#include "cost/json/json_section.hpp"

namespace bsp::detail {

/// Converts a parsed machine file (docs/formats.md) to a Machine. Throws FileError.
[[nodiscard]] Machine read_machine(const HandwrittenFile& file);

/// A list of texts, such as `assumed`. Throws FieldError.
[[nodiscard]] std::vector<std::string> as_notes(const Json& value, std::string_view key);

}  // namespace bsp::detail
