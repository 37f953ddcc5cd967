#include "cost/import/benchmark_log.hpp"

#include <algorithm>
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

}  // namespace

std::vector<std::string_view> LogLine::words() const {
  std::vector<std::string_view> parts;
  for (std::size_t begin = 0; begin < text.size(); begin += parts.back().size() + 1)
    parts.push_back(std::string_view(text).substr(begin, text.find(' ', begin) - begin));
  return parts;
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

void BenchmarkLog::refuse(const LogLine& line, const std::string& cause) const {
  throw FileError(path_, line.number, cause);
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

std::string in_lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](char c) {
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  });
  return lower;
}

}  // namespace bsp::detail::importer
