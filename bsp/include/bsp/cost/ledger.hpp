#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <bsp/core/function_ref.hpp>
#include <bsp/cost/gpu_work.hpp>
#include <bsp/cost/hardware.hpp>

namespace bsp {

/// A time that differs by rank, in seconds.
struct Spread {
  double largest = 0;
  double mean = 0;

  /// Of all but the slowest among so many ranks.
  [[nodiscard]] double mean_of_others(double ranks) const {
    return ranks > 1 ? std::clamp(((ranks * mean) - largest) / (ranks - 1), 0.0, largest) : largest;
  }
};

/// The same in terms that a few outliers hardly move.
struct LogSpread {
  double geometric_mean = 0;
  /// The standard deviation of the natural logarithms.
  double deviation = 0;
};

struct Timing {
  double seconds = 0;
  Spread compute;
  Spread wait;
  Spread transfer;
  double l = 0;
  /// Recorded for more than two ranks.
  std::optional<LogSpread> typical_compute = std::nullopt;

  /// What g * h + l is meant to predict.
  [[nodiscard]] double communication_seconds() const { return transfer.largest + l; }
};

/// How most of a superstep's messages travel. Each later one takes more steps than those before.
enum class Method : std::uint8_t { parts, requests, gets, direct };

/// Messages that are each for one rank.
struct Addressed {
  double h = 0;
  double volume = 0;
  double partners = 0;
};

/// Values that a collective shows to all ranks. They ride on the barrier, so h overstates their
/// cost.
struct Shares {
  double bytes = 0;
  /// The ranks that gave one.
  double count = 0;
  bool are_reduced = false;
  /// The rest of the superstep's traffic.
  Addressed rest;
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
  Method method = Method::requests;
  std::optional<Shares> shares = std::nullopt;
  std::vector<GpuWork> gpu{};
  /// With GPUs: the ranks' compute time without their waits for them.
  std::optional<Spread> host_compute = std::nullopt;

  /// The rank to which that place in a list by rank belongs.
  [[nodiscard]] int rank_at(std::size_t place) const {
    return group.empty() ? static_cast<int>(place) : group[place];
  }
  /// The fraction of the p ranks that synced.
  [[nodiscard]] double share_of(int p) const {
    return group.empty() ? 1 : static_cast<double>(group.size()) / p;
  }
};

/// The messages of one size class from one rank to another, or to a range of ranks.
struct Traffic {
  static constexpr int each_other_rank = -1;

  int to = 0;
  int size_class = 0;
  double messages = 0;
  double bytes = 0;
  /// The ranks to, to + stride, ... share the messages and the bytes evenly.
  int target_count = 1;
  int stride = 1;

  /// The share of the target at this place in the range.
  [[nodiscard]] Traffic to_one(int place) const {
    return {to + (place * stride), size_class, messages / target_count, bytes / target_count};
  }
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
  /// The sum of the shorter of each two successive compute times, which no single delay enters.
  double steady_compute_seconds = 0;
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
  int nodes = 1;
  /// The threads that carried the ranks, if they were in one process. Else 0.
  int workers = 0;
  /// The memory that the run added to a rank's process: the largest, or in one process the mean.
  double data_bytes = 0;
  /// Of the machine that recorded it, under the run's load.
  std::optional<Rates> rates = std::nullopt;
  /// The model of a real GPU that a rank used, if any did.
  std::string gpu_name{};
  bool has_emulated_gpu = false;

  [[nodiscard]] bool is_in_one_process() const { return workers > 0; }
  /// Whether ranks took turns on a core, so that only their compute times mean anything.
  [[nodiscard]] bool is_time_shared() const { return is_in_one_process() && workers < p; }
  /// Whether its times are not those of a real run.
  [[nodiscard]] bool is_rehearsal() const { return is_time_shared() || has_emulated_gpu; }

  /// Throws FileError, with the line and the cause.
  [[nodiscard]] static Ledger load(const std::string& path);

  /// Like `load`, but hands each superstep to `visit` and keeps none, so that any length fits in
  /// memory. `visit` also gets the ledger as read so far.
  [[nodiscard]] static Ledger scan(const std::string& path,
                                   FunctionRef<void(const Ledger&, const Superstep&)> visit);

  /// All but the supersteps, which it passes over quickly and without checking them.
  [[nodiscard]] static Ledger scan_records(const std::string& path);
};

}  // namespace bsp
