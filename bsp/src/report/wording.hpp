#pragma once

#include <algorithm>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

#include <bsp/cost/prediction.hpp>
#include <bsp/report/table.hpp>

// What the texts have in common.

namespace bsp::report {

/// "1 rank", "4 ranks".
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

/// Adds to `table` the `cells` of the rows with the greatest `weight`, in their own order.
/// Returns a line about the others, if there are any.
template <class Row, class Weight, class Cells>
std::string add_heaviest(Table& table, const std::vector<Row>& rows, Weight weight, Cells cells) {
  constexpr std::size_t most_rows = 40;
  std::vector<std::size_t> places(rows.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::stable_sort(places, std::greater{}, [&](std::size_t i) { return weight(rows[i]); });
  places.resize(std::min(places.size(), most_rows));
  std::ranges::sort(places);
  for (const std::size_t place : places) table.add(cells(rows[place]));
  if (places.size() == rows.size()) return "";
  return "The total includes " + counted(rows.size() - places.size(), "shorter row") +
         "; --json has them all.\n";
}

}  // namespace bsp::report
