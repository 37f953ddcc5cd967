#pragma once

#include <bsp/cost/machine.hpp>

#include "cost/json_section.hpp"

namespace bsp::detail {

/// Throws FileError.
[[nodiscard]] Machine read_machine(const TypedFile& file);

}  // namespace bsp::detail
