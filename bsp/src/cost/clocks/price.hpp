#pragma once

#include <utility>
#include <vector>

#include <bsp/cost/ledger.hpp>

namespace bsp::detail {

/// Work as a ledger gives it: declared, and timed on the machine that recorded it.
struct WorkAmount {
  double w = 0;
  double timed_seconds = 0;
};

/// The predicted cost of one superstep.
struct Price {
  struct Work {
    double w = 0;
    double seconds = 0;
    /// The part of `seconds` that is due to GPU work.
    double gpu_seconds = 0;
    /// The last part of `seconds`, during which the exchange is under way.
    double overlap_seconds = 0;
  };

  Work slowest;
  /// The work of each rank that synced. If empty, all did as much as the slowest.
  std::vector<Work> by_rank;
  double communication_seconds = 0;
  double latency_seconds = 0;
  /// The ranks' mean compute time.
  double mean_seconds = 0;
  /// As `ExchangeCost::hideable_seconds`.
  double hideable_seconds = 0;
  /// As `ExchangeCost::avoidable_seconds`.
  double avoidable_seconds = 0;
  /// The work of earlier supersteps since the start of the exchange, in one of its two measures.
  WorkAmount early{};
  /// For a superstep among neighbours, once Clocks has taken it: how long each of `by_rank` waits.
  std::vector<double> waits_by_rank{};

  /// A price with compute only. `amount` is any measure of the ranks' work; its ratio of mean to
  /// largest gives `mean_seconds`.
  [[nodiscard]] static Price of_work(Work slowest, Spread amount) {
    const double balance = amount.mean < amount.largest ? amount.mean / amount.largest : 1;
    return {slowest, {}, 0, 0, balance * slowest.seconds};
  }

  /// Marks the part of the work that follows the start of the exchange, in the proportion that the
  /// superstep's timed compute shows, or else its declared work.
  void set_overlap(const Superstep& step, bool is_timed);
};

/// The communication and the latency that show if `hidden` seconds of them do not. They are taken
/// off the communication first.
[[nodiscard]] std::pair<double, double> without_hidden(double communication, double latency,
                                                       double hidden);

}  // namespace bsp::detail
