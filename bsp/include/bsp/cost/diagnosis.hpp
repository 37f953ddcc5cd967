#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace bsp {

/// The bottleneck of a run.
enum class Bound : std::uint8_t {
  /// The mean compute time of the ranks.
  work,
  /// The time that the slowest rank computes beyond the mean.
  imbalance,
  /// Moving data: g h in the classic model.
  communication,
  /// Barriers: l in the classic model.
  latency,
  /// The wait for ranks whose host application entered a block late.
  host
};

/// The enumerator's name, such as "latency". The text is static.
[[nodiscard]] std::string_view name_of(Bound bound);

/// A time split by its causes.
struct Breakdown {
  /// The mean compute time over the ranks.
  double work_seconds = 0;
  /// The slowest rank's compute time beyond the mean.
  double imbalance_seconds = 0;
  /// The time for moving data, less what overlap hides.
  double communication_seconds = 0;
  /// The barriers' own time, less what overlap hides.
  double latency_seconds = 0;
  /// The wait for ranks whose host application entered a block late. Only in a measured run.
  double host_seconds = 0;
  /// The communication and latency that overlapped compute hides. It is no part of `seconds`.
  double hidden_seconds = 0;

  /// Adds `weight` times each part of `other`.
  void add(const Breakdown& other, double weight = 1);
  /// The compute time of the slowest rank.
  [[nodiscard]] double compute_seconds() const { return work_seconds + imbalance_seconds; }
  /// The sum of the parts.
  [[nodiscard]] double seconds() const {
    return compute_seconds() + communication_seconds + latency_seconds + host_seconds;
  }
  /// The largest of compute, communication, latency and the host. If that is compute, the result is
  /// `imbalance` when imbalance makes up at least a quarter of it, and `work` otherwise.
  [[nodiscard]] Bound bound() const;
  /// The time saved if `cause` cost nothing. For `work` this includes the imbalance.
  [[nodiscard]] double seconds_of(Bound cause) const;
};

/// The efficiency metrics of the POP (Performance Optimisation and Productivity) methodology, each
/// from 0 to 1.
struct Efficiencies {
  /// The mean compute time of the ranks divided by the largest.
  double load_balance = 1;
  /// The largest compute time divided by the run time on an ideal network, which costs nothing.
  double serialisation = 1;
  /// The run time on an ideal network divided by the actual run time.
  double transfer = 1;

  /// The largest compute time divided by the run time.
  [[nodiscard]] double communication() const { return serialisation * transfer; }
  /// The mean compute time divided by the run time.
  [[nodiscard]] double parallel() const { return load_balance * communication(); }
};

/// The breakdown of a measured or predicted run time, in total and by label.
///
///     const std::vector machines{bsp::Machine::find("infiniband-200g")};
///     const bsp::Run run = bsp::Run::of("run.jsonl", machines);
///     const bsp::Diagnosis& diagnosis = run.on_machines[0].diagnosis;
///     std::cout << bsp::name_of(diagnosis.whole.bound()) << '\n';
struct Diagnosis {
  /// The sum of `rows`.
  Breakdown whole;
  /// One for each label, in the order of `Prediction::rows` and `Profile::rows()`.
  std::vector<Breakdown> rows;
  /// Empty if the run took no time, or comes from a fitted Model, which describes only the slowest
  /// rank.
  std::optional<Efficiencies> efficiencies = std::nullopt;
  /// The rank with the most work over the whole run, if that is over 10% more than the mean.
  std::optional<int> busiest_rank = std::nullopt;
  /// The rank whose host application kept the others waiting longest, if any did.
  std::optional<int> latest_host_rank = std::nullopt;

  /// The index of the row that contributes most to `whole.bound()`. Empty if the run took no time.
  [[nodiscard]] std::optional<std::size_t> culprit() const;
  /// The most that is saved if that row's part of the bound costs nothing. Compute that hides
  /// exchanges exposes them when it goes.
  [[nodiscard]] double gain_seconds() const;
};

}  // namespace bsp
