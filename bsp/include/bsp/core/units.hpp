#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

/// \file
/// Parses numbers and units as they are typed in command-line options, `BSP_` variables, and
/// machine and GPU files.
///
///     const std::int64_t n = bsp::to_whole_number("4Ki").value();  // 4096
///     const double bytes = bsp::parse_bytes("32 MB");              // 32e6
///     const double seconds = bsp::parse_seconds("1.5 us");         // 1.5e-6
///
/// Any number may be written as `1e6`. None has a comma, which in an option starts the next value
/// of a list, so `1,024` is refused. No function depends on the locale.
///
/// The `to_` functions return an empty optional for invalid text. The `parse_` functions throw
/// UsageError for text that is not a number, for a negative number, and for an unknown unit.

namespace bsp {

/// Parses a finite number with no suffix: "-1.5", "+2e9". One too small for a double gives 0.
[[nodiscard]] std::optional<double> to_decimal(std::string_view text);

/// Parses a count, which may end in `k`, `M`, `G`, `T` or `P` for powers of 1000, or in `Ki` to
/// `Pi` for powers of 1024. So "32M" is 32,000,000. A lower-case `m` or `p` is refused, since it
/// could mean milli or pico.
[[nodiscard]] std::optional<double> to_number(std::string_view text);

/// Parses what `to_number` does, but accepts only integers: "4096", "1e6", "1.5k", "4Ki".
[[nodiscard]] std::optional<std::int64_t> to_whole_number(std::string_view text);

/// Parses a size, and returns it in bytes, which is also the unit of a bare number. `kB`, `MB` and
/// so on are powers of 1000. `KiB`, `MiB` and so on are powers of 1024, and so is the letter alone,
/// as for `dd`. So "32MB" is 32,000,000, while "32MiB" and "32M" are 33,554,432.
[[nodiscard]] double parse_bytes(std::string_view text);

/// Returns bytes per second from "1e9", "12.5 GB/s", "2GiB/s" or "100 Gbit/s". Refuses "100G" and
/// "100Gb/s", since they may mean bits or bytes.
[[nodiscard]] double parse_bandwidth(std::string_view text);

/// Returns flop/s from "2e9", "3G", "3 Gflop/s" or "46.7Mflops". Refuses zero.
[[nodiscard]] double parse_rate(std::string_view text);

/// Parses a time, and returns it in seconds, which is also the unit of a bare number. The units are
/// `y` (365.25 days), `d`, `h`, `min`, `s`, `ms`, `us`, `ns` and `ps`.
[[nodiscard]] double parse_seconds(std::string_view text);

/// Returns seconds from what `parse_seconds` accepts, or from a count such as "219flops", which is
/// divided by the rate `r` in flop/s. A machine's times are read in this way.
[[nodiscard]] double parse_time(std::string_view text, double r);

}  // namespace bsp
