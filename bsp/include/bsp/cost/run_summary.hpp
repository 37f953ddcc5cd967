#pragma once

#include <string>
#include <vector>

#include <bsp/cost/formula.hpp>
#include <bsp/cost/ledger.hpp>
#include <bsp/cost/recording.hpp>

// What a Model keeps of each ledger that it was fitted on (docs/scaling.md).

namespace bsp {

/// Supersteps of one label that are alike in size and protocol. The figures are those of Superstep,
/// as means for one of them.
struct StepClass {
  double count = 0;
  Method method = Method::requests;
  /// The ranks that sync, and the stretch of ranks over which they are evenly spaced.
  double members = 1;
  double span = 1;
  double w = 0;
  double bytes = 0;
  double compute_seconds = 0;
  double h = 0;
  double requests = 0;
  /// The traffic that is not shared.
  Addressed addressed{};
  /// As `Shares::bytes` and `Shares::count`.
  double shared_bytes = 0;
  double sharers = 0;
  double kept = 0;
  /// The fractions of `w`, and of `compute_seconds`, that follow the start of the exchange.
  double overlapped_w = 0;
  double overlapped_compute = 0;
};

/// The messages of one label by the difference between the sender's and the receiver's rank.
struct TrafficPattern {
  /// Fractions of all the label's bytes and messages.
  struct Band {
    double distance = 0;
    double bytes = 0;
    double messages = 0;
  };

  /// By rising distance. Empty if the ledger does not say who sent to whom.
  std::vector<Band> bands{};
  /// The mean bytes of the busiest quarter of the ranks, as a fraction of the busiest's.
  double evenness = 1;
};

/// A label's sums along one chain of supersteps, as multiples of those of `PartSummary::steps`.
struct ChainShare {
  double supersteps = 1;
  double h = 1;
  double w = 1;
  double compute = 1;

  bool operator==(const ChainShare&) const = default;
};

/// Launches or copies of one of `ModelPart::gpu` that are alike in size.
struct OperationClass {
  /// An index into `ModelPart::gpu`.
  std::size_t place = 0;
  double count = 0;
  /// Their mean.
  Launch launch{};
};

/// The GPU operations of all supersteps of a part, with those of one rank from each.
using GpuLoad = std::vector<OperationClass>;

/// The supersteps of one ModelPart in one run. Where groups run side by side, the machine and the
/// problem decide which chain of supersteps is the critical path, so several are kept.
struct PartSummary {
  /// With the most work and traffic that the part has on any chain.
  std::vector<StepClass> steps{};
  TrafficPattern traffic{};
  /// Empty if every chain has all of `steps`.
  std::vector<ChainShare> chains{};
  /// Where ranks differ, the card and the size decide which is the slowest, so several are kept.
  std::vector<GpuLoad> gpu_loads{};
};

/// One ledger in brief.
///
///     for (const bsp::RunSummary& run : model.runs) std::cout << run.variables.at("p") << '\n';
struct RunSummary {
  /// "p", and the parameters under names that a formula can hold.
  Variables variables{};
  /// One for each of `Model::parts`.
  std::vector<PartSummary> parts{};
  /// The sizes in bytes that `Model::memory` has laws for, by their names.
  Variables memory{};
  Recording timing{};
};

}  // namespace bsp
