#include "cost/laws/consensus.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace bsp::detail {
namespace {

/// Scores overstate the evidence, since the true law is seldom among the candidates.
constexpr double temperature = 1.2;
/// The weight that is left outside the range at each end.
constexpr double tail = 0.07;

struct Voter {
  std::size_t candidate;
  double weight;
};

/// The candidates that are worth a say, with weights that add up to 1.
std::vector<Voter> voters_among(std::span<const Candidate> candidates, std::size_t far_point) {
  std::vector<Voter> voters;
  voters.reserve(candidates.size());
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    // No cost turns negative as ranks and data grow together.
    voters.push_back({i, candidates[i].score + (candidates[i].at(far_point) < 0 ? 100 : 0)});
  }
  const Voter best = std::ranges::min(voters, {}, &Voter::weight);
  // Once a law is exact, one that misses a run has been refuted. So has one that is far off where
  // another is close, which with three runs the scores hardly show.
  const double widest_deviation = std::max(0.2, 2.5 * candidates[best.candidate].deviation);
  std::erase_if(voters, [&](const Voter& voter) {
    return voter.weight > best.weight + (7 * temperature) ||
           candidates[voter.candidate].deviation > widest_deviation ||
           (candidates[best.candidate].is_exact && !candidates[voter.candidate].is_exact);
  });
  double sum = 0;
  for (Voter& voter : voters)
    sum += voter.weight = std::exp((best.weight - voter.weight) / temperature);
  for (Voter& voter : voters) voter.weight /= sum;
  return voters;
}

/// `voters` are sorted by their values.
std::size_t quantile_of(const std::vector<Voter>& voters, double fraction) {
  for (const Voter& voter : voters) {
    fraction -= voter.weight;
    if (fraction <= 0) return voter.candidate;
  }
  return voters.back().candidate;
}

/// 0 for equal values, and 1 if one is nothing beside the other.
double gap_between(double one, double other) {
  const double larger = std::max(one, other);
  return larger > 0 ? std::min(1.0, std::abs(one - other) / larger) : 0;
}

}  // namespace

Consensus find_consensus(std::span<const Candidate> candidates, std::size_t first_far_point,
                         std::size_t point_count) {
  std::vector<Voter> voters = voters_among(candidates, first_far_point);
  std::vector<double> gaps(candidates.size());
  std::vector<std::pair<std::size_t, std::size_t>> ends;
  for (std::size_t point = first_far_point; point < point_count; ++point) {
    std::ranges::sort(voters, {}, [&](const Voter& voter) {
      return std::pair(candidates[voter.candidate].at(point), voter.candidate);
    });
    ends.insert(ends.end(),
                {{point, quantile_of(voters, tail)}, {point, quantile_of(voters, 1 - tail)}});
    const double median = candidates[quantile_of(voters, 0.5)].at(point);
    for (const Voter& voter : voters)
      gaps[voter.candidate] += gap_between(candidates[voter.candidate].at(point), median);
  }
  const auto far_count = static_cast<double>(point_count - first_far_point);
  Consensus consensus{std::ranges::min(voters, {},
                                       [&](const Voter& voter) {
                                         // Being 5% nearer to the median is worth being 20 times
                                         // less likely.
                                         return (60 * gaps[voter.candidate] / far_count) -
                                                std::log(voter.weight);
                                       })
                          .candidate,
                      {}};
  std::set<std::size_t> rivals;
  for (const auto& [point, end] : ends) {
    if (gap_between(candidates[end].at(point), candidates[consensus.chosen].at(point)) > 1e-3)
      rivals.insert(end);
  }
  consensus.rivals.assign(rivals.begin(), rivals.end());
  return consensus;
}

}  // namespace bsp::detail
