#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include <bsp/cost/ledger.hpp>

namespace bsp {

/// Sums over a set of supersteps.
struct StepSums {
  std::uint64_t count = 0;
  /// The count, with each superstep of a group as its share of the ranks.
  double shares = 0;
  double w = 0;
  double h = 0;
  double volume = 0;
  /// Present if every one of the supersteps was timed. A group's times count by its share of the
  /// ranks, so that all add up to the time of the run.
  std::optional<Timing> timing;

  void add(const Superstep& step, int p);
  [[nodiscard]] double mean_share() const { return shares / static_cast<double>(count); }
};

/// The supersteps that have one phase, label and source line.
struct ProfileRow {
  std::string phase;
  std::string label;
  std::string source;
  std::string collective;
  StepSums sums;
};

/// A ledger's supersteps, summed by label.
class Profile {
 public:
  /// The supersteps of further labels are summed by source line, under `other_label`.
  static constexpr std::size_t most_labels = 4096;
  static constexpr std::string_view other_label = "(other)";

  Profile() = default;
  explicit Profile(const Ledger& ledger);

  /// Returns the place of the superstep's row.
  std::size_t add(const Superstep& step, int p);

  /// In order of first appearance.
  [[nodiscard]] const std::vector<ProfileRow>& rows() const { return rows_; }
  [[nodiscard]] const StepSums& total() const { return total_; }

 private:
  [[nodiscard]] std::size_t place_of(const Superstep& step);

  std::map<std::tuple<std::string, std::string, std::string>, std::size_t, std::less<>> places_;
  std::vector<ProfileRow> rows_;
  StepSums total_;
};

}  // namespace bsp
