#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// Parsers for the numbers in input files.

namespace apps::io {

/// A finite number as C or Fortran prints it: 1.5, +1.5, 1.5e3, 1.5D+03.
[[nodiscard]] std::optional<double> parse_real(std::string_view text);

/// A whole number, also where it was printed as a real: 7, +7, 7.0, 7e0.
[[nodiscard]] std::optional<std::int64_t> parse_integer(std::string_view text);

/// A vertex id from 0 to 2^64 - 1, written like 700, 700.0, 7.00e+02 or 7e+02. The form 7E+02 is
/// rejected, since a spreadsheet writes it when it has dropped digits.
[[nodiscard]] std::optional<std::uint64_t> parse_id(std::string_view text);

/// Removes the first word from `line` and returns it. Empty at the end of the line.
[[nodiscard]] std::string_view take_word(std::string_view& line);

}  // namespace apps::io
