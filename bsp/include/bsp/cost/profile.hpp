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
  /// The number of supersteps, S.
  std::uint64_t count = 0;
  /// Like `count`, but each superstep is weighted by the fraction of the ranks that took part.
  double shares = 0;
  /// The sum of `Superstep::w`, in flops.
  double w = 0;
  /// The sum of `Superstep::h`, in words of 8 bytes.
  double h = 0;
  /// The sum of `Superstep::volume`, in words of 8 bytes.
  double volume = 0;
  /// Present if every one of the supersteps was timed. A group's times are weighted by its fraction
  /// of the ranks, so that all of them add up to the time of the run.
  std::optional<Timing> timing;

  /// The sum of `Superstep::bytes`.
  double bytes = 0;

  /// Adds the `step.count` supersteps of one line of a ledger of `p` ranks.
  void add(const Superstep& step, int p);
  /// The mean fraction of the ranks that took part in a superstep. `count` must not be 0.
  [[nodiscard]] double mean_share() const { return shares / static_cast<double>(count); }
};

/// The supersteps that have one phase, label and source line.
struct ProfileRow {
  /// As `Superstep::phase`.
  std::string phase;
  /// As `Superstep::label`, or `Profile::other_label`.
  std::string label;
  /// The file and line of the sync.
  std::string source;
  /// The collective that ends these supersteps. Empty if none does.
  std::string collective;
  /// Over all supersteps of the row.
  StepSums sums;
};

/// A ledger's supersteps, summed by phase, label and source line.
///
///     const bsp::Profile profile(bsp::Ledger::load("run.jsonl"));
///     for (const bsp::ProfileRow& row : profile.rows())
///       std::cout << row.label << ": " << row.sums.h << " words\n";
class Profile {
 public:
  /// Beyond this many rows, new labels are summed by source line, under `other_label`.
  static constexpr std::size_t most_labels = 4096;
  /// The label of the rows beyond `most_labels`.
  static constexpr std::string_view other_label = "(other)";

  /// A profile without rows, to be filled by `add`.
  Profile() = default;
  /// Adds all supersteps of `ledger`. It keeps no reference to it.
  explicit Profile(const Ledger& ledger);

  /// Adds one line of a ledger of `p` ranks, and returns the index of its row.
  std::size_t add(const Superstep& step, int p);

  /// The rows in order of first appearance. The next `add` may invalidate references to them.
  [[nodiscard]] const std::vector<ProfileRow>& rows() const { return rows_; }
  /// The sums over all rows. The reference is valid as long as this Profile.
  [[nodiscard]] const StepSums& total() const { return total_; }

 private:
  [[nodiscard]] std::size_t place_of(const Superstep& step);

  std::map<std::tuple<std::string, std::string, std::string>, std::size_t, std::less<>> places_;
  std::vector<ProfileRow> rows_;
  StepSums total_;
};

/// The compute under one name of `World::region`, over the whole run. Counts are the largest of any
/// rank.
struct RegionRow {
  /// As `RegionTotals::name`.
  std::string name{};
  /// The number of scopes.
  std::uint64_t count = 0;
  /// The declared flops.
  double w = 0;
  /// The declared memory traffic.
  double bytes = 0;
  /// A rank's compute time in the region. The mean is over all ranks, also those that never
  /// entered.
  Spread compute{};
  /// The rank with the largest such time.
  int slowest_rank = 0;
};

/// The ledger's regions, in order of first appearance.
[[nodiscard]] std::vector<RegionRow> regions_of(const Ledger& ledger);

}  // namespace bsp
