#pragma once

#include <optional>
#include <set>
#include <string>

#include <bsp/cost/machine.hpp>

#include "cost/network/exchange.hpp"

namespace bsp::detail {

struct ExchangeCost {
  double communication_seconds = 0;
  /// The time of all barriers of the exchange.
  double latency_seconds = 0;
  /// How much of the two compute can hide. For a blocking exchange: how much it could, with tests.
  double hideable_seconds = 0;
  /// For a blocking halo: the latency that goes if it waits for neighbours only.
  double avoidable_seconds = 0;
  /// What is left of `Link::burst` afterwards.
  double burst_seconds = 0;
};

/// The communication part of the refined model. It prices an Exchange by following the transports'
/// protocols. docs/model.md has the formulas and their constants, so change it along with them.
class Network {
 public:
  /// If the machine lacks one of its two links, the other is used for it. `machine` and `node` must
  /// outlive this object.
  Network(const Machine& machine, const Node& node);

  [[nodiscard]] ExchangeCost price(const Exchange& exchange);
  /// The time of one barrier in warm caches. `reduces` says whether it carries a reduction.
  [[nodiscard]] double barrier_seconds(const Layout& layout, bool reduces);
  /// Warnings about exchanges so far that lay outside what was probed.
  [[nodiscard]] const std::set<std::string>& caveats() const { return caveats_; }
  /// The fraction by which the prices so far may be off.
  [[nodiscard]] double uncertainty() const { return uncertainty_; }

 private:
  struct Messages {
    double bytes;
    double partners;
    double requests;
  };

  [[nodiscard]] const Link& inside();
  [[nodiscard]] const Link& between();
  /// The link between nodes, for messages straight from one GPU's memory to another's.
  [[nodiscard]] const Link& between_devices();
  /// A barrier's time by the links' `l` alone, before measured collectives correct it.
  [[nodiscard]] double protocol_seconds(double nodes, double per_node);
  struct AddressedCost {
    double seconds = 0;
    /// The part of `seconds` that is spent between nodes.
    double far_seconds = 0;
    double exchange_count = 1;
  };

  [[nodiscard]] AddressedCost addressed_cost(const Exchange& exchange);
  /// The same for a program's own MPI calls.
  [[nodiscard]] AddressedCost mpi_cost(const Exchange& exchange);
  /// The time of so many messages from the busiest rank, inside nodes and between them. The traffic
  /// is cut into `chunk_count` exchanges.
  [[nodiscard]] AddressedCost transfer_cost(const Exchange& exchange, const Messages& messages,
                                            double chunk_count);
  /// The time that an empty message takes to the farthest neighbour.
  [[nodiscard]] double neighbour_seconds(const Exchange& exchange);
  [[nodiscard]] double hideable_seconds(const Exchange& exchange, double far_seconds,
                                        double latency_seconds);
  /// The time for page faults, and for the part of a collective that a rank copies to itself.
  [[nodiscard]] double memory_seconds(const Exchange& exchange, double chunk_count) const;
  /// The time that making a group takes beyond its superstep.
  [[nodiscard]] double split_seconds(const Layout& layout);
  [[nodiscard]] double messages_seconds(const Link& link, const Messages& messages, Method method,
                                        double balance);
  [[nodiscard]] double shares_seconds(const Layout& layout, const Shares& shares);
  void doubt(double uncertainty, std::string caveat);

  const Machine& machine_;
  const Node& node_;
  /// A Link made from the classic g and l, for a machine that has neither link.
  Link classic_;
  std::optional<Link> between_devices_;
  std::set<std::string> caveats_;
  double uncertainty_ = 0;
};

}  // namespace bsp::detail
