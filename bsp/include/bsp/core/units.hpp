#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// Numbers as people type them in options, BSP_ variables and machine files. docs/applications.md
// has the table of units. No function depends on the locale.

namespace bsp {

/// A finite number with no unit: "-1.5", "+2e9". One too small for a double is 0.
[[nodiscard]] std::optional<double> to_decimal(std::string_view text);

/// A decimal, which may end in k, M, G, T or P for powers of 1000, or Ki to Pi for powers of 1024.
[[nodiscard]] std::optional<double> to_number(std::string_view text);

/// The same, if it is whole: "4096", "1e6", "1.5k", "4Ki".
[[nodiscard]] std::optional<std::int64_t> to_whole_number(std::string_view text);

// Each of the following throws UsageError, also for a negative number.

/// Bytes from "1e6", "32 MB" (powers of 1000), or "32MiB" and "32M" (powers of 1024).
[[nodiscard]] double parse_bytes(std::string_view text);

/// Bytes per second from "1e9", "12.5 GB/s" or "100 Gbit/s".
[[nodiscard]] double parse_bandwidth(std::string_view text);

/// Flop/s from "2e9", "3 GFLOP/s" or "46.7Mflops".
[[nodiscard]] double parse_rate(std::string_view text);

/// Seconds from "1e-6", "1.5 us", "10min" or "2h".
[[nodiscard]] double parse_seconds(std::string_view text);

/// The same, or "219flops" at `r` flop/s.
[[nodiscard]] double parse_time(std::string_view text, double r);

}  // namespace bsp
