#pragma once

#include <map>
#include <memory>
#include <unordered_map>

#include <bsp/cost/run_summary.hpp>

#include "cost/pricing/classic.hpp"

namespace bsp::detail {

/// Adds the supersteps of `other` to those of `sum`.
void merge(StepClass& sum, const StepClass& other);

/// Sorts supersteps into classes by label, protocol and size.
class StepClasses {
 public:
  void add(std::size_t label, const StepClass& steps);
  void add(const StepClasses& other);
  /// The classes of one label, by rising size within each protocol.
  [[nodiscard]] std::vector<StepClass> of(std::size_t label) const;

 private:
  /// The label, the protocol, and the binary orders of the traffic, the shares and the group, and
  /// whether several ranks share values that are not reduced.
  using Key = std::tuple<std::size_t, Method, int, int, int, bool>;

  std::map<Key, StepClass> classes_;
};

/// A machine on which a critical path is chosen. Work takes its timed seconds, or runs at 1
/// Gflop/s.
struct NominalMachine {
  WorkSource source;
  double g;
  double l;
};

/// The compute of a superstep on the critical path.
struct PathCompute {
  double seconds;
  /// Whether `seconds` is what the step adds to the path, whichever rank that goes through. If not,
  /// it is the time of the slowest rank.
  bool is_growth = false;
  /// The part of the step's memory traffic that goes with it.
  double bytes_fraction = 1;
};

/// Collects the supersteps on the chain that ends last, as Clocks sums their prices. From declared
/// work the chain is the same in every repetition of the run.
class CriticalPath {
 public:
  CriticalPath(int p, NominalMachine machine) : p_(p), machine_(machine) {}

  /// The path goes through as many favoured supersteps as it can.
  void add(const Superstep& step, std::size_t label, const PathCompute& compute,
           bool is_favoured = false);
  [[nodiscard]] StepClasses finish();

 private:
  /// The chain that a rank has been on since all ranks last synced.
  struct Chain {
    double seconds = 0;
    StepClasses steps;
  };

  int p_;
  NominalMachine machine_;
  StepClasses common_;
  std::unordered_map<int, std::shared_ptr<const Chain>> ahead_;
};

}  // namespace bsp::detail
