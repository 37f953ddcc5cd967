#include "runtime/recording/site_table.hpp"

#include "cost/ledger_writer/ledger_lines.hpp"
#include "runtime/channel/error_text.hpp"

namespace bsp::detail {

SiteTable::SiteTable(int rank, int rank_count) : rank_(rank), rank_count_(rank_count), sites_(1) {
  sites_[0].totals.rank = rank;
  sites_[0].totals.label = "(other)";
}

std::uint32_t SiteTable::find(const Site& site, std::string_view phase,
                              std::string_view collective) {
  std::uint32_t& guess = recent_[(site.location.line() + collective.size()) % recent_.size()];
  const Entry& entry = sites_[guess];
  if (entry.file != site.location.file_name() || entry.line != site.location.line() ||
      entry.collective != collective || entry.label != site.label || entry.totals.phase != phase) {
    guess = find_slowly(site, phase, collective);
  }
  return guess;
}

std::uint32_t SiteTable::find_slowly(const Site& site, std::string_view phase,
                                     std::string_view collective) {
  const std::tuple key(site.label, phase, std::string_view(site.location.file_name()), collective,
                       std::uint32_t{site.location.line()});
  if (const auto found = numbers_.find(key); found != numbers_.end()) return found->second;

  Entry entry;
  entry.file = site.location.file_name();
  entry.line = site.location.line();
  entry.label = site.label;
  entry.collective = collective;
  entry.totals.rank = rank_;
  entry.totals.source = source_line(site);
  entry.totals.label = site.label.empty() ? entry.totals.source : entry.label;
  entry.totals.phase = phase;
  entry.label_keys_json = label_keys(entry.totals.label, entry.totals.source, phase, collective);

  const auto number = static_cast<std::uint32_t>(sites_.size());
  sites_.push_back(std::move(entry));
  numbers_.emplace(Key(key), number);
  return number;
}

void SiteTable::add(std::uint32_t site, double flops, double bytes, const Counts& counts,
                    const Durations& durations, const TrafficCounter& counter,
                    std::span<const int> members) {
  Entry& entry = sites_[site <= most_kept ? site : 0];
  RankTotals& totals = entry.totals;
  ++totals.count;
  totals.flops += flops;
  totals.bytes += bytes;
  totals.sent_bytes += static_cast<double>(counts.sent_bytes);
  totals.received_bytes += static_cast<double>(counts.received_bytes);
  totals.requests += static_cast<double>(counts.requests);
  entry.durations.compute += durations.compute;
  entry.steady_compute += std::min(entry.last_compute, durations.compute);
  entry.last_compute = durations.compute;
  entry.durations.barrier += durations.barrier;
  entry.durations.send += durations.transfer();
  entry.traffic.add(counter, members, rank_, rank_count_);
}

void SiteTable::add_neighbours(std::uint32_t site, std::span<const int> neighbours) {
  std::vector<int>& known = sites_[site <= most_kept ? site : 0].totals.neighbours;
  if (std::ranges::includes(known, neighbours)) return;
  std::vector<int> all;
  std::ranges::set_union(known, neighbours, std::back_inserter(all));
  known = std::move(all);
}

void SiteTable::trim() {
  if (sites_.size() <= most_kept + 1) return;
  sites_.resize(most_kept + 1);
  std::erase_if(numbers_, [](const auto& item) { return item.second > most_kept; });
  recent_ = {};
}

std::vector<RankTotals> SiteTable::totals() const {
  std::vector<RankTotals> all;
  for (const Entry& entry : sites_) {
    if (entry.totals.count == 0) continue;
    RankTotals& totals = all.emplace_back(entry.totals);
    totals.compute_seconds = to_seconds(entry.durations.compute);
    totals.steady_compute_seconds = to_seconds(entry.steady_compute);
    totals.barrier_seconds = to_seconds(entry.durations.barrier);
    totals.transfer_seconds = to_seconds(entry.durations.transfer());
    totals.traffic = entry.traffic.rows();
  }
  return all;
}

}  // namespace bsp::detail
