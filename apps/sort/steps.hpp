#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <vector>

// The local steps of a sample sort.

namespace apps::sort {

using Key = std::uint64_t;

/// A key with its rank and index. These make all samples distinct, so that a splitter can fall
/// within a run of equal keys.
struct Sample {
  Key key = 0;
  int rank = 0;
  std::size_t place = 0;
  /// How many keys it stands for.
  double weight = 0;

  auto operator<=>(const Sample&) const = default;
};

/// Evenly spaced samples of one rank's sorted keys.
[[nodiscard]] std::vector<Sample> take_samples(std::span<const Key> sorted, int rank, int p);

/// Chooses p - 1 splitters from all ranks' samples. They are the first keys of ranks 1 to p - 1.
[[nodiscard]] std::vector<Sample> choose_splitters(std::span<Sample> samples, int p);

/// How many of one rank's sorted keys go to each rank.
[[nodiscard]] std::vector<std::size_t> count_parts(std::span<const Key> sorted, int rank,
                                                   std::span<const Sample> splitters);

/// Merges sorted runs of the given lengths into `merged`. Overwrites `runs`.
void merge_runs(std::span<Key> runs, std::vector<std::size_t> lengths, std::vector<Key>& merged);

}  // namespace apps::sort
