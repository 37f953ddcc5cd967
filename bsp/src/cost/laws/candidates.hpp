#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cost/laws/terms.hpp"

// Finds sums of terms for a quantity's values, and judges each by how it extrapolates.

namespace bsp::detail {

enum class Noise : std::uint8_t {
  /// A count, which is the same in every repetition of a run.
  none,
  /// A time, or a resident size.
  measured,
};

/// A quantity's value at one point.
struct Sample {
  /// An index into `Term::values`.
  std::size_t point;
  double value;
  /// For each variable, the place of this point's value among those that the variable takes.
  std::vector<int> levels;
};

struct Evidence {
  std::vector<Sample> samples;
  Noise noise;
  int most_terms;
  /// For each variable, how many of its lowest values have no samples here because they are taken
  /// to follow another law.
  std::vector<int> skipped_levels;
  /// The number of samples with those included.
  std::size_t full_count;
};

struct Candidate {
  std::vector<const Term*> terms{};
  std::vector<double> coefficients{};
  /// The negative logarithm of how likely it is, up to a constant.
  double score = 0;
  /// As in Law.
  double error = 0;
  bool is_exact = false;
  /// The root mean square of its relative errors at the samples.
  double deviation = 0;

  [[nodiscard]] double at(std::size_t point) const;
  [[nodiscard]] std::string text() const;
};

/// The sums of `terms` that come closest to the samples. They point to the Terms.
[[nodiscard]] std::vector<Candidate> candidates_for(const Evidence& evidence,
                                                    std::span<const Term* const> terms);

}  // namespace bsp::detail
