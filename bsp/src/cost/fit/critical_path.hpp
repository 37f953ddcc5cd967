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
  /// Gives each label the compute time that it has in `other`, and the whole that of `other`.
  void take_compute_from(const StepClasses& other);
  /// The classes of one label, by rising size within each protocol.
  [[nodiscard]] std::vector<StepClass> of(std::size_t label) const;

 private:
  /// The label, the protocol, and the binary orders of the traffic, the shares and the group.
  using Key = std::tuple<std::size_t, Method, int, int, int>;

  std::map<Key, StepClass> classes_;
};

/// Collects the supersteps on the chain that ends last, as Clocks sums their prices. The chain is
/// chosen on a nominal machine. From declared work it is the same in every repetition of the run.
class CriticalPath {
 public:
  CriticalPath(int p, WorkSource source) : p_(p), declares_work_(source == WorkSource::declared) {}

  /// `compute_seconds` is the time of the superstep's slowest rank.
  void add(const Superstep& step, std::size_t label, double compute_seconds);
  [[nodiscard]] StepClasses finish();

 private:
  /// The chain that a rank has been on since all ranks last synced.
  struct Chain {
    double seconds = 0;
    StepClasses steps;
  };

  /// The work of the member at `place`, as a fraction of the most.
  [[nodiscard]] double work_fraction(const Superstep& step, std::size_t place) const;

  int p_;
  bool declares_work_;
  StepClasses common_;
  std::unordered_map<int, std::shared_ptr<const Chain>> ahead_;
};

}  // namespace bsp::detail
