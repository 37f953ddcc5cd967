#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// Parses numbers and units as they are typed in options, BSP_ variables and machine files.
//
//     const std::int64_t n = bsp::to_whole_number("4Ki").value();  // 4096
//     const double bytes = bsp::parse_bytes("32 MB");              // 32e6
//     const double seconds = bsp::parse_seconds("1.5 us");         // 1.5e-6
//
// The `to_` functions return an empty optional for invalid text. docs/applications.md has the table
// of units. No function depends on the locale.

namespace bsp {

/// Parses a finite number with no suffix: "-1.5", "+2e9". One too small for a double gives 0.
[[nodiscard]] std::optional<double> to_decimal(std::string_view text);

/// Parses a number that may end in k, M, G, T or P for powers of 1000, or in Ki to Pi for powers of
/// 1024.
[[nodiscard]] std::optional<double> to_number(std::string_view text);

/// Parses what `to_number` does, but accepts only integers: "4096", "1e6", "1.5k", "4Ki".
[[nodiscard]] std::optional<std::int64_t> to_whole_number(std::string_view text);

// The `parse_` functions throw UsageError for text that is not a number, for a negative number, and
// for an unknown unit.

/// Bytes from "1e6", "32 MB" (powers of 1000), or "32MiB" and "32M" (powers of 1024).
[[nodiscard]] double parse_bytes(std::string_view text);

/// Bytes per second from "1e9", "12.5 GB/s" or "100 Gbit/s". Refuses "Gb/s" as ambiguous.
[[nodiscard]] double parse_bandwidth(std::string_view text);

/// Flop/s from "2e9", "3 GFLOP/s" or "46.7Mflops". Refuses zero.
[[nodiscard]] double parse_rate(std::string_view text);

/// Seconds from "1e-6", "1.5 us", "10min", "2h", "3d", or "5y" for years of 365.25 days.
[[nodiscard]] double parse_seconds(std::string_view text);

/// Seconds from what `parse_seconds` accepts, or from a count such as "219flops", which is divided
/// by the rate `r` in flop/s.
[[nodiscard]] double parse_time(std::string_view text, double r);

}  // namespace bsp
