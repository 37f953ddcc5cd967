#pragma once

#include <map>
#include <string>
#include <vector>

#include <bsp/cost/ledger.hpp>

#include "core/clock.hpp"

namespace bsp::detail {

/// One rank's totals for each name given to World::region.
class RegionTable {
 public:
  /// Further names are summed as "(other)", so that a new name in every call cannot exhaust the
  /// memory.
  static constexpr std::size_t most_kept = 4096;

  /// The rank's sums since its Context was opened.
  struct Progress {
    Nanoseconds compute;
    double flops;
    double bytes;
  };

  explicit RegionTable(int rank) : rank_(rank) {}

  /// Returns a token for `leave`.
  [[nodiscard]] std::size_t enter(std::string_view name, const Progress& progress);
  /// Also leaves the regions inside it that are still open.
  void leave(std::size_t token, const Progress& progress) noexcept;

  /// In order of first use.
  [[nodiscard]] const std::vector<RegionTotals>& totals() const { return totals_; }

 private:
  struct Open {
    std::size_t place;
    std::size_t outer_path_length;
    Progress start;
  };

  [[nodiscard]] std::size_t place_of(std::string_view path);

  int rank_;
  /// The names of the open regions, joined by '/'.
  std::string path_;
  std::vector<Open> open_;
  std::vector<RegionTotals> totals_;
  std::map<std::string, std::size_t, std::less<>> places_;
};

}  // namespace bsp::detail
