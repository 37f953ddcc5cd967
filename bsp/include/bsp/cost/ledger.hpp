#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <bsp/core/function_ref.hpp>

namespace bsp {

/// A time that differs by rank, in seconds.
struct Spread {
  double largest = 0;
  double mean = 0;
};

struct Timing {
  double seconds = 0;
  Spread compute;
  Spread wait;
  Spread transfer;
  double l = 0;

  /// What g * h + l is meant to predict.
  [[nodiscard]] double communication_seconds() const { return transfer.largest + l; }
};

/// One line of a ledger. docs/ledger.md defines the fields.
struct Superstep {
  std::uint64_t step = 0;
  std::uint64_t count = 1;
  std::string label;
  std::string source;
  std::string phase;
  std::string collective;
  /// The ranks that synced. Empty for all.
  std::vector<int> group;
  double w = 0;
  /// For each rank that synced, or else empty.
  std::vector<double> w_by_rank;
  std::vector<double> compute_seconds_by_rank;
  double w_mean = 0;
  double bytes = 0;
  double h = 0;
  double volume = 0;
  double requests = 0;
  double partners = 0;
  std::optional<Timing> timing;
  int slowest_rank = 0;

  /// The fraction of the p ranks that synced.
  [[nodiscard]] double share_of(int p) const {
    return group.empty() ? 1 : static_cast<double>(group.size()) / p;
  }
};

/// The messages of one size class from one rank to another.
struct Traffic {
  static constexpr int each_other_rank = -1;

  int to = 0;
  int size_class = 0;
  double messages = 0;
  double bytes = 0;
};

/// What one rank did in all supersteps of one label.
struct RankTotals {
  int rank = 0;
  std::string label;
  std::string source;
  std::string phase;
  std::uint64_t count = 0;
  double flops = 0;
  double bytes = 0;
  double sent_bytes = 0;
  double received_bytes = 0;
  double requests = 0;
  double compute_seconds = 0;
  double barrier_seconds = 0;
  double transfer_seconds = 0;
  std::vector<Traffic> traffic;
};

/// One rank's time in one superstep.
struct TimelineSpan {
  int rank = 0;
  std::uint64_t step = 0;
  double start_seconds = 0;
  double compute_seconds = 0;
  double send_seconds = 0;
  double barrier_seconds = 0;
  double receive_seconds = 0;
};

/// The record of a run, or one typed by hand.
struct Ledger {
  int p = 0;
  std::string program;
  std::map<std::string, double> parameters;
  std::vector<Superstep> supersteps;
  std::vector<RankTotals> totals;
  std::vector<TimelineSpan> timeline;
  /// The largest of any rank.
  double peak_memory_bytes = 0;
  double recording_seconds = 0;
  /// The run failed or was killed, or the file is cut short.
  bool is_partial = false;
  std::string error;

  /// Throws FileError, with the line and the cause.
  [[nodiscard]] static Ledger load(const std::string& path);

  /// Like `load`, but hands each superstep to `visit` and keeps none, so that any length fits in
  /// memory. `visit` also gets the ledger as read so far.
  [[nodiscard]] static Ledger scan(const std::string& path,
                                   FunctionRef<void(const Ledger&, const Superstep&)> visit);
};

}  // namespace bsp
