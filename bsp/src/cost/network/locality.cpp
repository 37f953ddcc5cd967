#include "cost/network/locality.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace bsp::detail {

void Localities::RowTraffic::add(int from, const Traffic& traffic, int ranks_per_node) {
  const bool is_far = from / ranks_per_node != traffic.to / ranks_per_node;
  const std::array ends{from, traffic.to};
  for (std::size_t direction = 0; direction < ends.size(); ++direction) {
    Port& port = ports_[direction][ends[direction]];
    port.all.add(traffic);
    if (!is_far) continue;
    port.far.add(traffic);
    double& link_bytes = link_bytes_[direction][ends[direction] / ranks_per_node];
    link_bytes += traffic.bytes;
    busiest_link_bytes_ = std::max(busiest_link_bytes_, link_bytes);
  }
}

Locality Localities::RowTraffic::locality(int ranks_per_node) const {
  Load all;
  Load far;
  Load near;
  double sum_bytes = 0;
  double sum_far_bytes = 0;
  int most_ports = 0;
  for (const auto& direction : ports_) {
    std::unordered_map<int, int> ports_by_node;
    for (const auto& [rank, port] : direction) {
      near.raise_to({port.all.bytes - port.far.bytes, port.all.messages - port.far.messages});
      most_ports = std::max(most_ports, ++ports_by_node[rank / ranks_per_node]);
      sum_bytes += port.all.bytes;
      sum_far_bytes += port.far.bytes;
      all.raise_to(port.all);
      far.raise_to(port.far);
    }
  }
  if (far.bytes == 0 || far.messages == 0) return {0, 0, 0};
  const double far_share = far.bytes / all.bytes;
  return {far_share,
          far.messages / all.messages,
          busiest_link_bytes_ / far.bytes,
          most_ports * sum_far_bytes / sum_bytes / far_share,
          near.bytes / all.bytes,
          near.messages / all.messages};
}

Layout Layout::of(double ranks, int ranks_per_node) {
  return {ranks, std::ceil(ranks / ranks_per_node), std::min<double>(ranks, ranks_per_node)};
}

Layout Layout::spanning(double ranks, double span, int ranks_per_node) {
  const double nodes = std::min(ranks, std::ceil(span / ranks_per_node));
  return span == ranks ? of(ranks, ranks_per_node) : Layout{ranks, nodes, std::ceil(ranks / nodes)};
}

Layout Layout::of(std::span<const int> group, int ranks_per_node) {
  std::unordered_map<int, int> counts;
  int most = 0;
  for (const int rank : group) most = std::max(most, ++counts[rank / ranks_per_node]);
  return {static_cast<double>(group.size()), static_cast<double>(counts.size()),
          static_cast<double>(most)};
}

Locality Locality::spread_evenly(const Layout& layout, double balance) {
  if (layout.nodes <= 1) return {0, 0, 0};
  const double share = (layout.ranks - layout.per_node) / (layout.ranks - 1);
  return {share, share, std::lerp(1, layout.per_node, balance)};
}

Locality Locality::in_superstep(const Addressed& traffic, const Layout& layout,
                                int ranks_per_node) const {
  if (traffic.volume == 0 || traffic.h == 0 || far_bytes_share == 0) return *this;
  const double senders = std::max(1.0, traffic.volume / traffic.h);
  const double least = balanced_link_load * senders / layout.ranks;
  // The other groups on a node may do the same at the same time.
  const double groups = std::ceil(ranks_per_node / layout.per_node);
  const double most = groups * (1 + ((senders - 1) / far_bytes_share));
  Locality own = *this;
  own.link_load = std::min(most, std::max(link_load, least));
  return own;
}

void Localities::add(const RankTotals& totals) {
  if (ranks_per_node_ == 0) return;
  RowTraffic* row = nullptr;
  for (const Traffic& traffic : totals.traffic) {
    if (traffic.to == Traffic::each_other_rank) continue;
    if (row == nullptr) row = &rows_[{totals.phase, totals.label, totals.source}];
    for (int place = 0; place < traffic.target_count; ++place)
      row->add(totals.rank, traffic.to_one(place), ranks_per_node_);
  }
}

std::map<RowName, Locality, std::less<>> Localities::by_row() const {
  std::map<RowName, Locality, std::less<>> localities;
  for (const auto& [name, row] : rows_) localities.emplace(name, row.locality(ranks_per_node_));
  return localities;
}

}  // namespace bsp::detail
