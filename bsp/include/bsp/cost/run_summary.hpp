#pragma once

#include <string>
#include <vector>

#include <bsp/cost/formula.hpp>
#include <bsp/cost/ledger.hpp>
#include <bsp/cost/recording.hpp>

/// \file
/// What a Model keeps of each ledger that it was fitted on: the `runs` of a model file
/// (docs/formats.md).

namespace bsp {

/// Supersteps of one label that are alike in size and protocol. The figures are those of Superstep,
/// as means for one of them.
struct StepClass {
  /// The number of supersteps in the class.
  double count = 0;
  /// The protocol that all of them used.
  Method method = Method::requests;
  /// The ranks that sync.
  double members = 1;
  /// The stretch of ranks over which the members are evenly spaced.
  double span = 1;
  /// As `Superstep::w`, in flops.
  double w = 0;
  /// The memory traffic, as `Superstep::bytes`.
  double bytes = 0;
  /// The compute time, on the recording machine.
  double compute_seconds = 0;
  /// As `Superstep::h`, in words of 8 bytes.
  double h = 0;
  /// As `Superstep::requests`.
  double requests = 0;
  /// The traffic that is not shared.
  Addressed addressed{};
  /// As `Shares::bytes`. 0 if no value is shared.
  double shared_bytes = 0;
  /// As `Shares::count`.
  double sharers = 0;
  /// As `Shares::are_reduced`.
  bool are_shares_reduced = false;
  /// As `Superstep::kept`, in words of 8 bytes.
  double kept = 0;
  /// The fraction of `w` that follows the start of the exchange.
  double overlapped_w = 0;
  /// The fraction of `compute_seconds` that follows the start of the exchange.
  double overlapped_compute = 0;
};

/// The messages of one label by the difference between the sender's and the receiver's rank.
struct TrafficPattern {
  /// The messages that go about equally far.
  struct Band {
    /// The difference in rank, at least 1.
    double distance = 0;
    /// The fraction of all the label's bytes.
    double bytes = 0;
    /// The fraction of all the label's messages.
    double messages = 0;
  };

  /// By rising distance. Empty if the ledger does not say who sent to whom.
  std::vector<Band> bands{};
  /// The mean bytes of the busiest quarter of the ranks, as a fraction of the busiest's.
  double evenness = 1;
};

/// A label's sums along one chain of supersteps, as multiples of those of `PartSummary::steps`.
struct ChainShare {
  /// The multiple of S.
  double supersteps = 1;
  /// The multiple of H.
  double h = 1;
  /// The multiple of W.
  double w = 1;
  /// The multiple of the compute time.
  double compute = 1;

  /// Whether all four multiples are equal.
  bool operator==(const ChainShare&) const = default;
};

/// Launches or copies of one of `ModelPart::gpu` that are alike in size.
struct OperationClass {
  /// An index into `ModelPart::gpu`.
  std::size_t place = 0;
  /// The number of operations in the class, above 0.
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
  /// How far the part's messages go.
  TrafficPattern traffic{};
  /// Empty if every chain has all of `steps`.
  std::vector<ChainShare> chains{};
  /// Where ranks differ, the card and the size decide which is the slowest, so several are kept.
  std::vector<GpuLoad> gpu_loads{};
  /// The share of the part's compute time that its first superstep took. Only a fit needs it, so a
  /// model file does not keep it.
  double first_compute_share = 0;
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
  /// The conditions under which this run's compute was timed.
  Recording timing{};
};

}  // namespace bsp
