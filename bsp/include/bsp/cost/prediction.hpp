#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <bsp/cost/ledger.hpp>
#include <bsp/cost/machine.hpp>
#include <bsp/cost/profile.hpp>

namespace bsp {

/// What some supersteps cost in the classic model: W / r + g * H + l * S.
struct Cost {
  std::uint64_t supersteps = 0;
  double w = 0;
  double h = 0;
  double compute_seconds = 0;
  double communication_seconds = 0;
  double latency_seconds = 0;
  double predicted_seconds = 0;
  /// For a timed run. No predicted figure depends on these two.
  std::optional<double> measured_seconds;
  /// The measured counterpart of communication_seconds + latency_seconds.
  std::optional<double> measured_communication_seconds;

  /// (predicted - measured) / measured, of g * H + l * S alone.
  [[nodiscard]] std::optional<double> communication_error() const;
};

/// With groups, a row's times are means over all ranks, and its compute time includes the wait for
/// other groups. So the rows' predicted times add up to the ranks' mean.
struct PredictionRow {
  ProfileRow steps;
  Cost cost;
};

/// The cost of a whole ledger. With groups, W, H and S are those of the longest chain of
/// supersteps.
struct Prediction : Cost {
  std::string model = "classic";
  int p = 0;
  Machine machine;
  /// The program declared no work, so w is its timed compute times r.
  bool w_is_timed = false;
  bool has_groups = false;
  bool is_partial = false;
  std::vector<PredictionRow> rows;
  std::vector<std::string> warnings;

  /// (predicted - measured) / measured. None where w is timed: that would judge a time by itself.
  [[nodiscard]] std::optional<double> error() const { return error_of(*this); }
  [[nodiscard]] std::optional<double> error_of(const Cost& cost) const;
};

/// Throws UsageError unless r is above zero and g and l are not negative.
[[nodiscard]] Prediction predict(const Ledger& ledger, const Machine& machine);

/// The same from a file, which need not fit in memory. Throws FileError too.
[[nodiscard]] Prediction predict_file(const std::string& ledger_path, const Machine& machine);

}  // namespace bsp
