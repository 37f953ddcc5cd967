#pragma once

#include <bsp/cost/ledger.hpp>

#include "cost/json/json_line.hpp"

// Converts the JSON of one ledger line to its C++ form. Each function throws FieldError.

namespace bsp::detail {

inline constexpr std::uint64_t largest_count = std::uint64_t{1} << 53;

/// `default_step` is for a line without a number.
[[nodiscard]] Superstep read_superstep(Element line, int p, std::uint64_t default_step);

/// Adds a record that is not a superstep to `ledger`.
void read_record(Element line, std::string_view kind, Ledger& ledger);

}  // namespace bsp::detail
