#include "distribution/rank_grid.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bsp/core/factors.hpp>

namespace bsp::detail {
namespace {

class RankGridSearch {
 public:
  RankGridSearch(int p, std::span<const double> lengths, std::span<const int> wanted,
                 bool has_whole_points)
      : lengths_(lengths),
        wanted_(wanted),
        has_whole_points_(has_whole_points),
        divisors_(divisors_of(p)) {
    std::ranges::reverse(divisors_);
    extend(p);
  }

  /// Empty if no grid fits.
  [[nodiscard]] const std::vector<int>& best() const { return best_; }

 private:
  void extend(int ranks_left) {
    if (trial_.size() == lengths_.size()) {
      if (ranks_left == 1) judge();
      return;
    }
    const int wanted = wanted_[trial_.size()];
    for (const int ranks : divisors_) {
      if (ranks_left % ranks != 0 || (wanted != 0 && ranks != wanted)) continue;
      trial_.push_back(ranks);
      extend(ranks_left / ranks);
      trial_.pop_back();
    }
  }

  void judge() {
    double busy = 1;
    double surface = 0;
    for (std::size_t axis = 0; axis < trial_.size(); ++axis) {
      const double ranks = trial_[axis];
      busy *= has_whole_points_ ? std::min(ranks, lengths_[axis]) : ranks;
      surface += ranks / lengths_[axis];
    }
    // Rounding must not decide between permutations of the same cuts.
    constexpr double margin = 1 - 1e-12;
    if (busy < best_busy_ || (busy == best_busy_ && surface >= best_surface_ * margin)) return;
    best_ = trial_;
    best_busy_ = busy;
    best_surface_ = surface;
  }

  std::span<const double> lengths_;
  std::span<const int> wanted_;
  bool has_whole_points_;
  std::vector<int> divisors_;
  std::vector<int> trial_;
  std::vector<int> best_;
  double best_busy_ = 0;
  double best_surface_ = 0;
};

}  // namespace

std::vector<int> choose_rank_grid(const Team& team, std::span<const double> lengths,
                                  std::span<const int> wanted, bool has_whole_points,
                                  const Site& site) {
  const RankGridSearch search(team.size(), lengths, wanted, has_whole_points);
  if (search.best().empty()) {
    team.throw_usage(fmt::format(".ranks = {{{}}} does not fit {} ranks: the numbers must multiply "
                                 "to that, where 0 stands for any",
                                 fmt::join(wanted, ", "), team.size()),
                     &site);
  }
  return search.best();
}

}  // namespace bsp::detail
