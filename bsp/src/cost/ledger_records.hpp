#pragma once

#include <bsp/cost/ledger.hpp>

#include "cost/json_fields.hpp"

// From one line's JSON to its C++ form. Each function throws FieldError.

namespace bsp::detail {

inline constexpr std::uint64_t largest_count = std::uint64_t{1} << 53;

[[nodiscard]] bool is_superstep(const Json& line);

/// `default_step` is for a line without a number.
[[nodiscard]] Superstep read_superstep(const Json& line, int p, std::uint64_t default_step);

[[nodiscard]] Rates read_rates(const Json& object);

/// Adds a record that is not a superstep to `ledger`.
void read_record(const Json& line, std::string_view kind, Ledger& ledger);

}  // namespace bsp::detail
