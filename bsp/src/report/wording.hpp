#pragma once

#include <algorithm>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

#include <bsp/cost/model.hpp>
#include <bsp/report/table.hpp>

// Helpers for names, numbers and line wrapping that the text reports share.

namespace bsp::report {

[[nodiscard]] std::size_t columns_of(std::string_view utf8);
[[nodiscard]] std::string percent(double fraction);
/// Makes `text` printable, and cuts it after 160 bytes with "...".
[[nodiscard]] std::string shortened(std::string_view text);
/// Wraps `paragraph` into lines of at most `width` columns, each ending in a newline.
[[nodiscard]] std::string wrapped(std::string_view paragraph, std::size_t width = 80);

using Format = std::string (*)(double);
[[nodiscard]] std::string seconds_text(double seconds);
/// The value, or "unknown".
[[nodiscard]] std::string known_text(const Estimate& estimate, Format format);
/// Such as "2 s (1 s to 4 s)", or only the value if there is no doubt.
[[nodiscard]] std::string with_interval(const Estimate& estimate, Format format);
/// Likewise, but with "unknown" for a value that is.
[[nodiscard]] std::string known_with_interval(const Estimate& estimate, Format format);
/// A need of memory in a table, with "!" if it is too much.
[[nodiscard]] std::string memory_cell(const Estimate& bytes, MemoryFit fit);
/// What follows a need of memory in a sentence, such as ", which fits".
[[nodiscard]] const char* fit_clause(MemoryFit fit);
/// "exact" or the error, and the number of rivals, as in "3% +2".
[[nodiscard]] std::string verdict_on(const Law& law);

/// A count with its noun, such as "1 rank" or "4 ranks".
[[nodiscard]] inline std::string counted(std::uint64_t count, std::string_view noun) {
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

[[nodiscard]] inline std::string name_of(const std::string& phase, const std::string& label) {
  const std::string shown = label.empty() ? "(no label)" : label;
  return phase.empty() ? shown : phase + "/" + shown;
}

[[nodiscard]] inline std::string name_of(const ProfileRow& row) {
  return name_of(row.phase, row.label);
}

/// The row's name and source line, such as "solve/halo (heat.cpp:52)".
[[nodiscard]] inline std::string name_with_source(const ProfileRow& row) {
  const bool adds_nothing = row.label.ends_with(row.source);
  return shortened(name_of(row)) + (adds_nothing ? "" : " (" + shortened(row.source) + ")");
}

/// Such as "solve/halo: launches of smooth".
[[nodiscard]] std::string name_of(const ModelPart& part, const GpuOperation& operation);

[[nodiscard]] inline std::string partial_warning(const std::string& path) {
  return path + " is partial: its run did not finish";
}

/// The `most` indices below `count` that have the greatest `weight`, in increasing order.
template <class Weight>
std::vector<std::size_t> heaviest(std::size_t count, std::size_t most, Weight weight) {
  std::vector<std::size_t> places(count);
  std::iota(places.begin(), places.end(), 0);
  std::ranges::stable_sort(places, std::greater{}, weight);
  places.resize(std::min(count, most));
  std::ranges::sort(places);
  return places;
}

/// Adds to `table` the `cells` of the rows with the greatest `weight`, in their own order.
/// Returns a line about the others, if there are any.
template <class Row, class Weight, class Cells>
std::string add_heaviest(Table& table, const std::vector<Row>& rows, Weight weight, Cells cells) {
  constexpr std::size_t most_rows = 40;
  const auto places =
      heaviest(rows.size(), most_rows, [&](std::size_t i) { return weight(rows[i]); });
  for (const std::size_t place : places) table.add(cells(rows[place]));
  if (places.size() == rows.size()) return "";
  return "The total includes " + counted(rows.size() - places.size(), "shorter row") +
         "; --json has them all.\n";
}

}  // namespace bsp::report
