#include <cmath>

#include <fmt/format.h>

#include <bsp/report/report.hpp>

#include "report/wording.hpp"

namespace bsp::report {
namespace {

bool differs(const Changes& changes) {
  return changes.supersteps.growth() != 0 || changes.w.growth() != 0 || changes.h.growth() != 0;
}

std::vector<std::string> cells_of(const std::string& name, const Changes& changes, bool is_timed) {
  std::vector<std::string> cells{name};
  for (const Change& change : {changes.supersteps, changes.w, changes.h})
    cells.insert(cells.end(), {format_count(change.after), format_growth(change)});
  if (is_timed) {
    const Change seconds = changes.seconds.value_or(Change{});
    cells.insert(cells.end(), {format_seconds(seconds.after), format_growth(seconds)});
  }
  return cells;
}

}  // namespace

std::string format_growth(const Change& change) {
  const double growth = change.growth();
  if (growth == 0) return "=";
  if (std::isinf(growth)) return "new";
  if (change.after == 0) return "gone";
  if (growth >= 9) return fmt::format("x{:.3g}", growth + 1);
  return fmt::format("{:+.{}g}%", 100 * growth, std::abs(growth) < 0.01 ? 1 : 3);
}

std::string difference_text(const Difference& difference) {
  const Changes& total = difference.total;
  const bool is_timed = total.seconds.has_value();
  std::vector<std::string> headings{"superstep", "S", "change", "W", "change", "H", "change"};
  if (is_timed) headings.insert(headings.end(), {"time", "change"});
  const auto weight = [&](const Changes& row) {
    double most = 0;
    for (const auto part : {&Changes::supersteps, &Changes::w, &Changes::h}) {
      const double whole = std::max((total.*part).before, (total.*part).after);
      if (whole > 0)
        most = std::max(most, std::abs((row.*part).after - (row.*part).before) / whole);
    }
    return most;
  };
  Table table(headings);
  const std::string left_out =
      add_heaviest(table, difference.rows, weight, [&](const Difference::Row& row) {
        return cells_of(name_of(row.phase, row.label), row, is_timed);
      });
  table.add(cells_of("total", total, is_timed));
  const auto changed = std::ranges::count_if(difference.rows, differs);
  return table.text() + "\n" + left_out + "Figures are the second run's. " +
         (changed == 0 ? "No label's" : counted(changed, "label") + " changed in") +
         (changed == 0 ? " S, W or H changed.\n" : " S, W or H.\n");
}

}  // namespace bsp::report
