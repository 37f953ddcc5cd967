#include "cost/import/benchmark_log.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>

#include <bsp/core/error.hpp>
#include <bsp/core/input_file.hpp>
#include <bsp/core/units.hpp>
#include <bsp/cost/import.hpp>

namespace bsp::detail::importer {
namespace {

/// Removes the rank that a launcher puts before each line: "3: " from srun --label, "[3] " from
/// Hydra, and "[1,3]<stdout>:" from Open MPI.
std::string_view without_rank_label(std::string_view text) {
  constexpr std::string_view tag = "<stdout>:";
  if (const auto at = text.find(tag); at != std::string_view::npos)
    return text.substr(at + tag.size());
  const std::size_t first = text.starts_with('[') ? 1 : 0;
  const std::size_t end = text.find_first_not_of("0123456789", first);
  const bool is_labelled =
      end != std::string_view::npos && end > first && text[end] == (first == 1 ? ']' : ':');
  return is_labelled ? text.substr(end + 1) : text;
}

std::string without_colour_codes(std::string text) {
  for (auto at = text.find("\x1b["); at != std::string::npos; at = text.find("\x1b[", at))
    text.erase(at, std::min(text.find_first_not_of("0123456789;", at + 2), text.size()) + 1 - at);
  return text;
}

std::string singly_spaced(std::string text) {
  // Text that is copied from a web page has no-break spaces.
  constexpr std::string_view no_break = "\xC2\xA0";
  for (auto at = text.find(no_break); at != std::string::npos; at = text.find(no_break, at))
    text.replace(at, no_break.size(), "  ");
  std::istringstream words{std::string(without_rank_label(trimmed(text)))};
  std::string joined;
  for (std::string word; words >> word;) joined += (joined.empty() ? "" : " ") + word;
  return joined;
}

/// The bytes of the unit with which `text` starts, or 0.
double bytes_of_unit(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, double>, 6> units{
      {{"mb", 1e6}, {"gb", 1e9}, {"tb", 1e12}, {"mib", 0x1p20}, {"gib", 0x1p30}, {"tib", 0x1p40}}};
  for (const auto& [name, bytes] : units) {
    if (text.starts_with(name) && !text.substr(name.size()).starts_with("it")) return bytes;
  }
  return 0;
}

}  // namespace

std::vector<std::string_view> LogLine::words() const {
  std::vector<std::string_view> parts;
  for (std::size_t begin = 0; begin < text.size(); begin += parts.back().size() + 1)
    parts.push_back(std::string_view(text).substr(begin, text.find(' ', begin) - begin));
  return parts;
}

std::vector<std::string_view> LogLine::fields(char separator) const {
  std::vector<std::string_view> cells;
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::size_t end = std::min(text.find(separator, begin), text.size());
    std::string_view cell = trimmed(std::string_view(text).substr(begin, end - begin));
    if (cell.size() > 1 && cell.starts_with('"') && cell.ends_with('"'))
      cell = cell.substr(1, cell.size() - 2);
    cells.push_back(cell);
    begin = end + 1;
  }
  return cells;
}

LogLine LogLine::in_lower_case() const {
  return {number, importer::in_lower_case(text)};
}

bool LogLine::contains(std::string_view part) const {
  return text.find(part) != std::string::npos;
}

std::optional<std::string_view> LogLine::after(std::string_view key) const {
  const std::size_t at = text.find(key);
  if (at == std::string::npos) return std::nullopt;
  return trimmed(std::string_view(text).substr(at + key.size()));
}

BenchmarkLog::BenchmarkLog(std::string path) : path_(std::move(path)) {
  std::ifstream file = open_text_file(path_);
  std::uint64_t number = 0;
  for (std::string line; std::getline(file, line);) {
    std::istringstream parts{std::string(without_byte_order_mark(line))};
    ++number;
    // A terminal's transcript may end its lines with a carriage return alone.
    for (std::string part; std::getline(parts, part, '\r');) {
      if (parts.eof() && file.eof()) unfinished_ = number;
      if (std::string text = singly_spaced(without_colour_codes(std::move(part))); !text.empty())
        lines_.push_back({number, std::move(text)});
      if (parts.peek() != std::istringstream::traits_type::eof()) ++number;
    }
  }
  if (file.bad()) throw FileError(path_, "cannot be read to its end");
}

FileError BenchmarkLog::remark(const LogLine& line, const std::string& cause) const {
  return {path_, line.number, cause};
}

void BenchmarkLog::refuse(const LogLine& line, const std::string& cause) const {
  throw remark(line, cause);
}

double BenchmarkLog::positive(const LogLine& line, std::string_view text) const {
  const std::string_view word = text.substr(0, text.find(' '));
  const double value = to_decimal(word).value_or(0);
  if (value >= 1e-6 && value <= 1e15) return value;
  if (value > 0) refuse(line, excerpt(word) + " is far outside what a benchmark measures");
  const bool has_comma = word.find(',') != std::string_view::npos;
  refuse(line, excerpt(word) + " is not a number above 0" +
                   (has_comma ? "; write it with a decimal point and no comma" : ""));
}

int BenchmarkLog::count(const LogLine& line, std::string_view text) const {
  const double value = positive(line, text);
  if (value != std::floor(value) || value > 64.0 * ImportOptions::largest_count)
    refuse(line, excerpt(text) + " is not a count of cores, ranks or nodes");
  return static_cast<int>(value);
}

double BenchmarkLog::bytes(const LogLine& line, std::string_view text) const {
  const double unit_bytes = bytes_of_unit(text.substr(text.find(' ') + 1));
  if (unit_bytes == 0) refuse(line, excerpt(text) + " is not a size such as 805.3 MB");
  // With one decimal, a small size in a large unit is printed as 0.
  return unit_bytes * (text.starts_with("0.0 ") ? 0.05 : positive(line, text));
}

double BenchmarkLog::rate_unit(const LogLine& line, std::string_view text) const {
  for (const std::string& part : name_parts(std::string(text))) {
    if (const double unit_bytes = bytes_of_unit(part); unit_bytes > 0) return unit_bytes;
  }
  refuse(line, excerpt(text) + " is not a unit of bandwidth such as GB/s");
}

double BenchmarkLog::rate(const LogLine& line, std::string_view text, double unit_bytes) const {
  const double bytes_per_second = positive(line, text) * unit_bytes;
  if (bytes_per_second > 1e14)
    refuse(line, excerpt(text) + " is above 100 TB/s; is the unit or the decimal point wrong?");
  return bytes_per_second;
}

std::string in_lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](char c) {
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  });
  return lower;
}

std::vector<std::string> name_parts(const std::string& name) {
  std::vector<std::string> parts(1);
  for (const char c : in_lower_case(name)) {
    if (is_digit(c) || (c >= 'a' && c <= 'z')) {
      parts.back() += c;
    } else if (!parts.back().empty()) {
      parts.emplace_back();
    }
  }
  return parts;
}

}  // namespace bsp::detail::importer
