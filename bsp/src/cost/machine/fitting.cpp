#include <algorithm>
#include <cmath>

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <boost/math/distributions/students_t.hpp>

#include <bsp/core/error.hpp>
#include <bsp/cost/fitting.hpp>

namespace bsp {
namespace {

Estimate with_interval(double value, double variance, Eigen::Index degrees_of_freedom) {
  const boost::math::students_t distribution(static_cast<double>(degrees_of_freedom));
  const double margin = quantile(distribution, 0.975) * std::sqrt(variance);
  return {value, {std::max(0.0, value - margin), value + margin}};
}

/// Solves column * x = 1 for the scalar x by least squares.
Estimate fit_one(const Eigen::VectorXd& column) {
  const double value = column.sum() / column.squaredNorm();
  const Eigen::Index freedom = column.size() - 1;
  const double variance =
      ((column * value).array() - 1).square().sum() / static_cast<double>(freedom);
  return with_interval(value, variance / column.squaredNorm(), freedom);
}

}  // namespace

LineFit fit_g_and_l(std::span<const ProbePoint> points) {
  if (points.size() < 3 || !std::ranges::all_of(points, [](auto p) { return p.seconds > 0; })) {
    throw UsageError("fitting g and l needs at least three points with times above zero");
  }
  // Each equation is divided by its time, which makes the right-hand side all ones.
  Eigen::MatrixX2d design(points.size(), 2);
  for (Eigen::Index i = 0; i < design.rows(); ++i) {
    design.row(i) << points[i].h / points[i].seconds, 1 / points[i].seconds;
  }
  if (std::ranges::all_of(points, [&](auto point) { return point.h == points[0].h; })) {
    return {.g = {}, .l = fit_one(design.col(1))};
  }

  const Eigen::Matrix2d inverse =
      (design.transpose() * design).ldlt().solve(Eigen::Matrix2d::Identity());
  const Eigen::Vector2d solution = inverse * design.colwise().sum().transpose();
  if (solution[0] < 0) return {.g = {}, .l = fit_one(design.col(1))};
  if (solution[1] < 0) return {.g = fit_one(design.col(0)), .l = {}};

  const Eigen::Index freedom = design.rows() - 2;
  const double variance =
      ((design * solution).array() - 1).square().sum() / static_cast<double>(freedom);
  return {.g = with_interval(solution[0], variance * inverse(0, 0), freedom),
          .l = with_interval(solution[1], variance * inverse(1, 1), freedom)};
}

Estimate estimate_mean(std::span<const double> samples) {
  if (samples.size() < 2) throw UsageError("a confidence interval needs at least two samples");
  const Eigen::Map<const Eigen::ArrayXd> values(samples.data(), std::ssize(samples));
  const Eigen::Index freedom = values.size() - 1;
  const double variance = (values - values.mean()).square().sum() / static_cast<double>(freedom);
  return with_interval(values.mean(), variance / static_cast<double>(values.size()), freedom);
}

}  // namespace bsp
