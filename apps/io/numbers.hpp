#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace apps::io {

/// A finite number as C or Fortran prints it: 1.5, +1.5, 1.5e3, 1.5D+03.
[[nodiscard]] std::optional<double> parse_real(std::string_view text);

/// A whole number, also where it was printed as a real: 7, +7, 7.0, 7e0.
[[nodiscard]] std::optional<std::int64_t> parse_integer(std::string_view text);

/// 0 to 2^64 - 1, as 700, 700.0, 7.00e+02 or 7e+02. Not as 7E+02: a spreadsheet has then dropped
/// digits.
[[nodiscard]] std::optional<std::uint64_t> parse_id(std::string_view text);

/// Removes the first word from `line` and returns it. Empty at the end of the line.
[[nodiscard]] std::string_view take_word(std::string_view& line);

}  // namespace apps::io
