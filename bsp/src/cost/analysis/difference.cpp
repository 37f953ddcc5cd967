#include <cmath>

#include <fmt/format.h>

#include <bsp/cost/difference.hpp>

namespace bsp {
namespace {

void add(Changes& changes, const StepSums& sums, double Change::* side, bool is_measured) {
  changes.supersteps.*side += static_cast<double>(sums.count);
  changes.w.*side += sums.w;
  changes.h.*side += sums.h;
  if (!is_measured || !sums.timing) return;
  Change seconds = changes.seconds.value_or(Change{});
  seconds.*side += sums.timing->seconds;
  changes.seconds = seconds;
}

}  // namespace

double Change::growth() const {
  if (before == 0) return after == 0 ? 0 : HUGE_VAL;
  return (after - before) / before;
}

Difference Difference::between(const Run& before, const Run& after) {
  Difference difference;
  const bool is_measured = before.measured && after.measured;
  std::map<std::pair<std::string, std::string>, std::size_t> places;
  for (const auto& [run, side] : {std::pair(&before, &Change::before), {&after, &Change::after}}) {
    add(difference.total, run->profile.total(), side, is_measured);
    for (const ProfileRow& row : run->profile.rows()) {
      const auto [place, is_new] = places.try_emplace({row.phase, row.label}, places.size());
      if (is_new) difference.rows.push_back({{}, row.phase, row.label});
      add(difference.rows[place->second], row.sums, side, is_measured);
    }
    if (run->ledger.is_partial)
      difference.warnings.push_back(run->path + " is partial: its run did not finish");
  }
  if (before.ledger.p != after.ledger.p) {
    difference.warnings.push_back(
        fmt::format("the runs are on {} and on {} ranks", before.ledger.p, after.ledger.p));
  }
  if (before.ledger.parameters != after.ledger.parameters)
    difference.warnings.emplace_back("the runs have different parameters");
  return difference;
}

std::vector<std::pair<std::string, Change>> Difference::grown_beyond(double limit) const {
  // Rounding errors in a long sum must not count as growth.
  constexpr double rounding = 1e-12;
  std::vector<std::pair<std::string, Change>> grown{
      {"W", total.w}, {"H", total.h}, {"S", total.supersteps}};
  std::erase_if(grown, [&](const auto& item) { return item.second.growth() <= limit + rounding; });
  return grown;
}

}  // namespace bsp
