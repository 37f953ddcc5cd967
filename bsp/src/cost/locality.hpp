#pragma once

#include <map>
#include <span>

#include "cost/imbalance.hpp"

namespace bsp::detail {

/// How the ranks of a sync lie on nodes, which fill in order of rank.
struct Layout {
  double ranks;
  double nodes;
  /// The most on one node.
  double per_node;

  /// `ranks` in a row.
  [[nodiscard]] static Layout of(double ranks, int ranks_per_node);
  /// Evenly spaced among `span` ranks in a row.
  [[nodiscard]] static Layout spanning(double ranks, double span, int ranks_per_node);
  [[nodiscard]] static Layout of(std::span<const int> group, int ranks_per_node);
};

/// How much of the busiest rank's traffic leaves its node.
struct Locality {
  double far_bytes_share;
  double far_partners_share;
  /// The bytes on the busiest node's link over that rank's part of them.
  double link_load;

  /// For want of better: each rank's partners are anywhere.
  [[nodiscard]] static Locality spread_evenly(const Layout& layout, double balance);
};

/// From who sent how much to whom under each label.
[[nodiscard]] std::map<RowName, Locality, std::less<>> localities_of(const Ledger& records,
                                                                     int ranks_per_node);

}  // namespace bsp::detail
