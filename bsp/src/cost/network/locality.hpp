#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <span>
#include <unordered_map>

#include <bsp/cost/ledger.hpp>

#include "cost/clocks/row_name.hpp"

// The placement of ranks on nodes, and how much of their traffic crosses the network.

namespace bsp::detail {

/// How the ranks of a sync are distributed over nodes, which are filled in order of rank.
struct Layout {
  double ranks;
  double nodes;
  /// The largest number of these ranks on one node.
  double per_node;

  /// The layout of `ranks` consecutive ranks.
  [[nodiscard]] static Layout of(double ranks, int ranks_per_node);
  /// The layout of `ranks` ranks that are evenly spaced over `span` consecutive ones.
  [[nodiscard]] static Layout spanning(double ranks, double span, int ranks_per_node);
  [[nodiscard]] static Layout of(std::span<const int> group, int ranks_per_node);
};

/// How much of the busiest rank's traffic leaves its node.
struct Locality {
  double far_bytes_share;
  double far_partners_share;
  /// The bytes on the busiest node's network link, divided by the busiest rank's off-node bytes.
  double link_load;
  /// What `link_load` is in a superstep in which all members move as much as the busiest, or 0 if
  /// that is not known.
  double balanced_link_load = 0;
  /// The most that any rank trades inside its node, as shares of the busiest rank's traffic. It is
  /// another rank's than the far shares if only those at a node's edge have partners outside.
  double near_bytes_share = 1 - far_bytes_share;
  double near_partners_share = 1 - far_partners_share;

  /// The default when the targets are not known: each rank's partners are spread uniformly.
  /// `balance` is 0 for a single sender and 1 if all ranks send equally.
  [[nodiscard]] static Locality spread_evenly(const Layout& layout, double balance);

  /// A label's Locality, for one of its supersteps. Sums over a label do not tell ranks that take
  /// turns from ranks that send at once, but the superstep's volume does: the busiest link carries
  /// at least an even share of it, and at most all.
  [[nodiscard]] Locality in_superstep(const Addressed& traffic, const Layout& layout,
                                      int ranks_per_node) const;
};

/// Finds each label's Locality from who sent how much to whom.
class Localities {
 public:
  /// If `ranks_per_node` is 0, `add` does nothing.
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
    void raise_to(const Load& other) {
      bytes = std::max(bytes, other.bytes);
      messages = std::max(messages, other.messages);
    }
  };

  /// The traffic that one rank sends, or receives: all of it, and the part that is off-node.
  struct Port {
    Load all;
    Load far;
  };

  class RowTraffic {
   public:
    void add(int from, const Traffic& traffic, int ranks_per_node);
    [[nodiscard]] Locality locality(int ranks_per_node) const;

   private:
    std::array<std::unordered_map<int, Port>, 2> ports_;
    std::array<std::unordered_map<int, double>, 2> link_bytes_;
    double busiest_link_bytes_ = 0;
  };

  int ranks_per_node_;
  std::map<RowName, RowTraffic> rows_;
};

}  // namespace bsp::detail
