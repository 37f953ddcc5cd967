#pragma once

#include <optional>
#include <set>
#include <string>

#include <bsp/cost/machine.hpp>

#include "cost/locality.hpp"

namespace bsp::detail {

/// The traffic of one superstep, as the refined model needs it.
struct Exchange {
  Layout layout;
  /// None if the ledger does not say who sent to whom.
  std::optional<Locality> locality;
  Method method;
  Addressed addressed;
  double requests;
  std::optional<Shares> shares;
  std::string_view collective;
  /// Of `addressed.h`, the words that land in memory that has not been used before.
  double fresh_words;
  /// Before the sync.
  double compute_seconds = 0;

  [[nodiscard]] static Exchange of(const Superstep& step, const Layout& layout);
};

struct ExchangeCost {
  double communication_seconds = 0;
  /// All its barriers.
  double latency_seconds = 0;
};

/// Prices exchanges by following what the transports do with them.
class Network {
 public:
  /// Either link may stand in for the other. `machine` must outlive this.
  Network(const Machine& machine, const Node& node);

  [[nodiscard]] ExchangeCost price(const Exchange& exchange);
  /// Where the exchanges so far went outside what was probed.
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
  [[nodiscard]] double barrier_seconds(const Layout& layout);
  [[nodiscard]] double addressed_seconds(const Exchange& exchange, double& exchange_count);
  /// Page faults, and the copy that a rank makes to itself.
  [[nodiscard]] double memory_seconds(const Exchange& exchange, double partners,
                                      double chunk_count) const;
  [[nodiscard]] double messages_seconds(const Link& link, const Messages& messages, Method method,
                                        double balance);
  [[nodiscard]] double shares_seconds(const Layout& layout, const Shares& shares);
  void doubt(double uncertainty, std::string caveat);

  const Machine& machine_;
  const Node& node_;
  /// For a machine that has neither link: its classic g and l.
  Link classic_;
  std::set<std::string> caveats_;
  double uncertainty_ = 0;
};

}  // namespace bsp::detail
