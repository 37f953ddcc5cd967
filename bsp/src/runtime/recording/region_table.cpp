#include "runtime/recording/region_table.hpp"

namespace bsp::detail {

std::size_t RegionTable::enter(std::string_view name, const Progress& progress) {
  const std::size_t outer_path_length = path_.size();
  path_.append(open_.empty() ? "" : "/").append(name);
  const std::size_t place = place_of(path_);
  ++totals_[place].count;
  open_.push_back({place, outer_path_length, progress});
  return open_.size() - 1;
}

void RegionTable::leave(std::size_t token, const Progress& progress) noexcept {
  for (; open_.size() > token; open_.pop_back()) {
    const auto& [place, outer_path_length, start] = open_.back();
    path_.resize(outer_path_length);
    // Regions past the limit share their totals, so one inside another would count twice.
    if (open_.size() > 1 && open_[open_.size() - 2].place == place) continue;
    RegionTotals& totals = totals_[place];
    totals.compute_seconds += to_seconds(progress.compute - start.compute);
    totals.flops += progress.flops - start.flops;
    totals.bytes += progress.bytes - start.bytes;
  }
}

std::size_t RegionTable::place_of(std::string_view path) {
  if (const auto found = places_.find(path); found != places_.end()) return found->second;
  const std::string name(totals_.size() < most_kept ? path : "(other)");
  const auto [item, is_new] = places_.try_emplace(name, totals_.size());
  if (is_new) totals_.push_back({.rank = rank_, .name = name});
  return item->second;
}

}  // namespace bsp::detail
