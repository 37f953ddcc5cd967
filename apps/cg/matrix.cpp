#include "cg/matrix.hpp"

#include <algorithm>
#include <limits>
#include <span>
#include <stdexcept>

namespace apps::cg {

Matrix::Matrix(Rows own_rows, const std::vector<io::MatrixEntry>& entries)
    : rows(std::move(own_rows)) {
  if (entries.size() > std::numeric_limits<int>::max()) {
    throw std::length_error("one rank's rows have more than 2^31 entries; use more ranks");
  }
  const std::int64_t first = rows.first;
  const std::int64_t count = rows.end - first;
  const auto is_own = [&](std::int64_t column) {
    return column >= first && column < first + count;
  };
  for (const io::MatrixEntry& entry : entries) {
    if (!is_own(entry.column)) ghosts.push_back(entry.column);
  }
  std::ranges::sort(ghosts);
  ghosts.erase(std::ranges::unique(ghosts).begin(), ghosts.end());

  local.resize(count, count + std::ssize(ghosts));
  local.reserve(std::ssize(entries));
  diagonal.setZero(count);
  auto begin = entries.begin();
  for (std::int64_t row = 0; row < count; ++row) {
    const auto end =
        std::find_if(begin, entries.end(), [&](auto entry) { return entry.row != first + row; });
    local.startVec(row);
    // Eigen needs a row's local column numbers in ascending order, and the ghosts' are the highest.
    for (const auto& [global_row, column, value] : std::span(begin, end)) {
      if (is_own(column)) local.insertBack(row, column - first) = value;
      if (column == global_row) diagonal[row] = value;
    }
    for (const auto& [global_row, column, value] : std::span(begin, end)) {
      if (is_own(column)) continue;
      local.insertBack(row, count + (std::ranges::lower_bound(ghosts, column) - ghosts.begin())) =
          value;
    }
    const bool uses_ghosts =
        !std::all_of(begin, end, [&](const auto& entry) { return is_own(entry.column); });
    if (row_runs.empty() || row_runs.back().uses_ghosts != uses_ghosts)
      row_runs.push_back({row, 0, uses_ghosts});
    ++row_runs.back().count;
    begin = end;
  }
  local.finalize();
}

}  // namespace apps::cg
