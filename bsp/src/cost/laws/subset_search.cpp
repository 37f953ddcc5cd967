#include "cost/laws/subset_search.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace bsp::detail {
namespace {

constexpr std::size_t beam_width = 80;
/// A squared residual below this part of the vector's squared length is rounding error.
constexpr double no_residual = 1e-13;

/// The `beam_width` different subsets with the lowest scores.
class Beam {
 public:
  [[nodiscard]] bool would_take(double score) const { return score < worst_; }

  void add(double score, Subset subset) {
    std::ranges::sort(subset);
    if (!seen_.insert(subset).second) return;
    best_.emplace(score, std::move(subset));
    if (best_.size() <= beam_width) return;
    best_.erase(std::prev(best_.end()));
    worst_ = best_.rbegin()->first;
  }

  [[nodiscard]] std::vector<Subset> subsets() const {
    std::vector<Subset> all;
    all.reserve(best_.size());
    for (const auto& [score, subset] : best_) all.push_back(subset);
    return all;
  }

 private:
  std::multimap<double, Subset> best_;
  std::set<Subset> seen_;
  double worst_ = HUGE_VAL;
};

class BeamSearch {
 public:
  explicit BeamSearch(const SubsetProblem& problem)
      : problem_(problem),
        units_(problem.columns.transpose()),
        wanted_(problem.wanted.normalized()) {
    for (auto row : units_.rowwise()) row.normalize();
  }

  [[nodiscard]] std::vector<Subset> run() {
    std::vector<Subset> found;
    std::vector<Subset> bases{Subset()};
    for (int size = 1; size <= problem_.most_columns && !has_no_residual_; ++size) {
      Beam beam;
      for (const Subset& base : bases) extend(base, beam);
      // A column that was chosen early often only stood in for two others, so each is tried anew.
      for (const Subset& subset : beam.subsets()) {
        for (int left_out = 0; size > 1 && left_out < size; ++left_out) {
          Subset base = subset;
          base.erase(base.begin() + left_out);
          extend(base, beam);
        }
      }
      bases = beam.subsets();
      found.insert(found.end(), bases.begin(), bases.end());
    }
    return found;
  }

 private:
  /// Offers to `beam` the union of `base` with each other column.
  void extend(const Subset& base, Beam& beam) {
    if (!extended_.insert(base).second) return;
    Eigen::VectorXd residual = wanted_;
    // The squared length of each column's part outside the span of `base`.
    Eigen::VectorXd outside = Eigen::VectorXd::Ones(units_.rows());
    std::vector<Eigen::VectorXd> directions;
    double penalty = 1;
    for (const Eigen::Index column : base) {
      Eigen::VectorXd direction = units_.row(column).transpose();
      for (const Eigen::VectorXd& earlier : directions)
        direction -= earlier.dot(direction) * earlier;
      direction.normalize();
      residual -= direction.dot(residual) * direction;
      outside -= (units_ * direction).cwiseAbs2();
      directions.push_back(std::move(direction));
      penalty *= problem_.penalties[column];
    }
    const Eigen::VectorXd along = units_ * residual;
    const double squares = residual.squaredNorm();
    for (Eigen::Index column = 0; column < units_.rows(); ++column) {
      if (outside[column] < 1e-8 || along[column] == 0) continue;
      const double rest = squares - (along[column] * along[column] / outside[column]);
      const double score = std::max(rest, no_residual) * penalty * problem_.penalties[column] *
                           (along[column] < 0 ? problem_.negative_penalty : 1);
      if (!beam.would_take(score)) continue;
      has_no_residual_ |= rest < no_residual;
      Subset longer = base;
      longer.push_back(column);
      beam.add(score, std::move(longer));
    }
  }

  const SubsetProblem& problem_;
  /// A row of length 1 for each column of the problem.
  Eigen::MatrixXd units_;
  Eigen::VectorXd wanted_;
  std::set<Subset> extended_;
  bool has_no_residual_ = false;
};

}  // namespace

std::vector<Subset> promising_subsets(const SubsetProblem& problem) {
  return BeamSearch(problem).run();
}

}  // namespace bsp::detail
