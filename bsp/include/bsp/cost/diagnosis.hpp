#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace bsp {

/// What holds a run back.
enum class Bound : std::uint8_t { work, imbalance, communication, latency };

[[nodiscard]] std::string_view name_of(Bound bound);

/// A time in four parts. Work is the ranks' mean compute time, and imbalance what the slowest takes
/// beyond that.
struct Breakdown {
  double work_seconds = 0;
  double imbalance_seconds = 0;
  double communication_seconds = 0;
  double latency_seconds = 0;

  void add(const Breakdown& other, double weight = 1);
  [[nodiscard]] double compute_seconds() const { return work_seconds + imbalance_seconds; }
  [[nodiscard]] double seconds() const {
    return compute_seconds() + communication_seconds + latency_seconds;
  }
  /// The largest of compute, communication and latency. Compute counts as imbalance if that is a
  /// quarter of it or more.
  [[nodiscard]] Bound bound() const;
  /// What would go if that cause did. Without work there is no imbalance either.
  [[nodiscard]] double seconds_of(Bound cause) const;
};

/// The POP efficiencies, each from 0 to 1.
struct Efficiencies {
  /// The ranks' mean compute time over the largest.
  double load_balance = 1;
  /// The largest compute time over the run's time on a network that costs nothing.
  double serialisation = 1;
  /// That time over the run's.
  double transfer = 1;

  [[nodiscard]] double communication() const { return serialisation * transfer; }
  [[nodiscard]] double parallel() const { return load_balance * communication(); }
};

/// Where a measured or a predicted time goes.
struct Diagnosis {
  Breakdown whole;
  /// In the order of the run's rows.
  std::vector<Breakdown> rows;
  /// None if the run took no time, or is from a model, which knows only the slowest rank.
  std::optional<Efficiencies> efficiencies = std::nullopt;
  /// The rank that computes longest, if one does.
  std::optional<int> busiest_rank = std::nullopt;

  /// The row with most of what bounds the run. None if the run took no time.
  [[nodiscard]] std::optional<std::size_t> culprit() const;
};

}  // namespace bsp
