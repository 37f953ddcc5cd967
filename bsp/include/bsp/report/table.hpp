#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace bsp::report {

/// Columns of text for a terminal: the first set left, the others right.
class Table {
 public:
  explicit Table(std::vector<std::string> headings) { add(std::move(headings)); }

  void add(std::vector<std::string> cells);
  /// A first cell that would take the table past `width` stands on a line of its own.
  [[nodiscard]] std::string text(std::size_t width = 80) const;

 private:
  std::vector<std::vector<std::string>> rows_;
};

// Each gives three significant digits.

/// "1.50 us"; "-" for none.
[[nodiscard]] std::string format_seconds(std::optional<double> seconds);
/// "512", "65536", "1.31M".
[[nodiscard]] std::string format_count(double count);
/// "3.00 Gflop/s".
[[nodiscard]] std::string format_rate(double flops_per_second);
/// "12.5 MiB".
[[nodiscard]] std::string format_bytes(double bytes);
/// "-12%" for -0.12; "x40" for 39; "-" for none.
[[nodiscard]] std::string format_error(std::optional<double> error);

}  // namespace bsp::report
