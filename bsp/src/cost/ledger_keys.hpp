#pragma once

#include <cstdint>

#include "cost/json_line.hpp"

// A ledger may have keys and kinds of record that only a later version knows, and those are passed
// over. A misspelt or repeated one would silently change the result, so the checks here throw
// FieldError for it.

namespace bsp::detail {

/// What another version recorded may well have a new key that is one letter from an old one.
enum class LedgerOrigin : std::uint8_t { typed_or_this_version, other_version };

void check_header_keys(Element header, LedgerOrigin origin);

/// For any later line, with the objects inside it.
void check_line_keys(Element line, LedgerOrigin origin);

/// Whether `line` is no record, and has a label or any figure of a superstep.
[[nodiscard]] bool is_superstep(Element line);

}  // namespace bsp::detail
