#pragma once

#include <array>
#include <map>
#include <span>
#include <unordered_map>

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

/// Finds each label's Locality from who sent how much to whom.
class Localities {
 public:
  /// With 0 ranks to a node it keeps nothing.
  explicit Localities(int ranks_per_node) : ranks_per_node_(ranks_per_node) {}

  void add(const RankTotals& totals);
  [[nodiscard]] std::map<RowName, Locality, std::less<>> by_row() const;

 private:
  struct Load {
    double bytes = 0;
    double messages = 0;

    void add(const Traffic& traffic) {
      bytes += traffic.bytes;
      messages += traffic.messages;
    }
  };

  /// One direction of one rank.
  struct Port {
    Load all;
    Load far;
  };

  class RowTraffic {
   public:
    void add(int from, const Traffic& traffic, int ranks_per_node);
    [[nodiscard]] Locality locality() const;

   private:
    std::array<std::unordered_map<int, Port>, 2> ports_;
    std::array<std::unordered_map<int, double>, 2> link_bytes_;
    double busiest_link_bytes_ = 0;
  };

  int ranks_per_node_;
  std::map<RowName, RowTraffic> rows_;
};

}  // namespace bsp::detail
