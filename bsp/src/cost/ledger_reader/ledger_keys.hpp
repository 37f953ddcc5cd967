#pragma once

#include <cstdint>

#include "cost/json/json_line.hpp"

// Checks of the keys in a ledger. Unknown keys and kinds of record are ignored, since a later
// version may have added them. A misspelt or repeated key would silently change the result, so it
// causes a FieldError.

namespace bsp::detail {

/// Who wrote a ledger. Another version may have a new key that is one letter from a known one, so
/// its ledgers are checked less strictly for misspellings.
enum class LedgerOrigin : std::uint8_t { typed_or_this_version, other_version };

void check_header_keys(Element header, LedgerOrigin origin);

/// Checks a line after the header, including the objects nested in it.
void check_line_keys(Element line, LedgerOrigin origin);

/// Whether `line` has no "record" key, and has a label or any other figure of a superstep.
[[nodiscard]] bool is_superstep(Element line);

}  // namespace bsp::detail
