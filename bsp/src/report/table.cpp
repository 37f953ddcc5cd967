#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include <fmt/format.h>

#include <bsp/core/input_file.hpp>
#include <bsp/report/table.hpp>

#include "report/wording.hpp"

namespace bsp::report {
namespace {

constexpr std::size_t gap = 2;

std::string scaled(double value, double step, std::span<const char* const> units) {
  std::size_t unit = 0;
  for (; std::abs(value) >= 999.5 && unit + 1 < units.size(); ++unit) value /= step;
  const double size = std::abs(value);
  if (size >= 1e5) return fmt::format("{:.3g}{}", value, units[unit]);
  const int decimals = (size < 99.95 ? 1 : 0) + (size < 9.995 ? 1 : 0) + (size < 0.9995 ? 1 : 0);
  return fmt::format("{:.{}f}{}", value, decimals, units[unit]);
}

}  // namespace

void Table::add(std::vector<std::string> cells) {
  for (std::string& cell : cells) cell = printable(cell);
  rows_.push_back(std::move(cells));
}

std::string Table::text(std::size_t width) const {
  std::vector<std::size_t> widths;
  for (const auto& row : rows_) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 1; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], columns_of(row[i]) + gap);
    }
  }
  std::size_t room = width;
  for (const std::size_t taken : widths) room -= std::min(room, taken);
  for (const auto& row : rows_) {
    if (columns_of(row[0]) <= room) widths[0] = std::max(widths[0], columns_of(row[0]));
  }

  std::string text;
  for (const auto& row : rows_) {
    const std::size_t first = columns_of(row[0]);
    text += first > widths[0] ? wrapped(row[0], width) : row[0];
    text.append(first > widths[0] ? widths[0] : widths[0] - first, ' ');
    for (std::size_t i = 1; i < row.size(); ++i) {
      text.append(widths[i] - columns_of(row[i]), ' ').append(row[i]);
    }
    text.erase(text.find_last_not_of(' ') + 1).append("\n");
  }
  return text;
}

std::string format_seconds(std::optional<double> seconds) {
  if (!seconds) return "-";
  if (*seconds == 0) return "0";
  return scaled(*seconds * 1e9, 1000, std::array{" ns", " us", " ms", " s"});
}

std::string format_count(double count) {
  if (count < 1e5 && (count == std::floor(count) || count >= 100))
    return fmt::format("{:.0f}", count);
  return scaled(count, 1000, std::array{"", "k", "M", "G", "T", "P"});
}

std::string format_rate(double flops_per_second) {
  return scaled(flops_per_second, 1000,
                std::array{" flop/s", " kflop/s", " Mflop/s", " Gflop/s", " Tflop/s"});
}

std::string format_bytes(double bytes) {
  if (bytes < 1000) return fmt::format("{:.0f} B", bytes);
  return scaled(bytes / 1024, 1024, std::array{" KiB", " MiB", " GiB", " TiB"});
}

std::string format_error(std::optional<double> error) {
  if (!error) return "-";
  if (*error >= 9998) return ">x9999";
  return *error >= 10 ? fmt::format("x{:.0f}", *error + 1) : fmt::format("{:+.0f}%", *error * 100);
}

}  // namespace bsp::report
