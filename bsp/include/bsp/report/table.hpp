#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace bsp::report {

/// A text table for a terminal. The first column is left-aligned, and the others right-aligned.
///
///     bsp::report::Table table({"superstep", "time"});
///     table.add({"halo", bsp::report::format_seconds(1.5e-6)});
///     std::cout << table.text();
class Table {
 public:
  /// Starts a table whose first row is `headings`.
  explicit Table(std::vector<std::string> headings) { add(std::move(headings)); }

  /// Appends a row, which must have at least one cell. The cells are made printable.
  void add(std::vector<std::string> cells);
  /// The table, with a newline after each row. A first cell that would make it wider than `width`
  /// columns is put on a line of its own.
  [[nodiscard]] std::string text(std::size_t width = 80) const;

 private:
  std::vector<std::vector<std::string>> rows_;
};

/// A time with three significant digits, as "1.50 us"; "-" if it is empty.
[[nodiscard]] std::string format_seconds(std::optional<double> seconds);
/// A count, as "512", "65536" or "1.31M".
[[nodiscard]] std::string format_count(double count);
/// A flop rate, as "3.00 Gflop/s".
[[nodiscard]] std::string format_rate(double flops_per_second);
/// A size in binary units, as "12.5 MiB".
[[nodiscard]] std::string format_bytes(double bytes);
/// A relative error: "-12%" for -0.12, "x40" for 39, and "-" if it is empty.
[[nodiscard]] std::string format_error(std::optional<double> error);

}  // namespace bsp::report
