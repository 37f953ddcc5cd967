#pragma once

#include <deque>
#include <functional>
#include <vector>

#include <bsp/cost/curve.hpp>
#include <bsp/probe/probe.hpp>

#include "core/clock.hpp"

namespace bsp::detail {

/// Something that is timed once in each sweep, so that a noisy moment spoils one sample of many
/// trials and not all samples of one. A sample is the slowest rank's time for one call.
class Trial {
 public:
  /// Returns how much of its time was spent on preparing, which is counted apart.
  using Action = std::function<Nanoseconds()>;

  /// `is_local`: it does not communicate, and so takes no time on a simulated clock.
  Trial(Action action, bool is_local) : action_(std::move(action)), is_local_(is_local) {}

  /// Collective. Returns the seconds of one call.
  double calibrate(World& world);
  void sample(World& world, double slot_seconds);

  [[nodiscard]] const std::vector<double>& samples() const { return samples_; }
  [[nodiscard]] double seconds() const { return median(samples_); }
  [[nodiscard]] double preparing_seconds() const { return median(preparing_samples_); }
  /// The first quartile, which other users of the machine have least to do with.
  [[nodiscard]] double quiet_seconds() const { return quantile(samples_, 0.25); }
  /// The slowest rank's time over the mean, less 1.
  [[nodiscard]] double unevenness() const { return median(unevenness_samples_); }
  /// Half the distance between the first and the last decile, over the median.
  [[nodiscard]] double spread() const;

  [[nodiscard]] static double quantile(std::vector<double> values, double fraction);
  [[nodiscard]] static double median(const std::vector<double>& values) {
    return quantile(values, 0.5);
  }

 private:
  struct Times {
    double slowest;
    double slowest_preparing;
    double sum;
  };

  [[nodiscard]] Times time(World& world, int repeats) const;

  Action action_;
  bool is_local_;
  double estimate_seconds_ = 0;
  std::vector<double> samples_;
  std::vector<double> preparing_samples_;
  std::vector<double> unevenness_samples_;
};

/// A trial for each of some sizes.
struct Series {
  std::vector<std::pair<double, const Trial*>> trials;

  /// `y(x, trial)` at each size.
  template <class Y>
  [[nodiscard]] Curve curve(Y y) const {
    Curve result;
    for (const auto& [x, trial] : trials) result.points.push_back({x, y(x, *trial)});
    return result;
  }
  /// Over the sizes, and at most 1.
  [[nodiscard]] double median_of(double (Trial::*fraction)() const) const;
};

/// All ranks add the same trials in the same order. A rank with no part in one does nothing in it.
class Trials {
 public:
  explicit Trials(World& world) : world_(world) {}

  /// Collective, as it runs the action a few times.
  const Trial* add(Trial::Action action, bool is_local = false);
  /// Sizes from `first` to `last` in steps of `factor`, but for those after one that is slow.
  Series add_series(std::size_t first, std::size_t last, std::size_t factor,
                    const std::function<Trial::Action(std::size_t)>& action_for,
                    bool is_local = false);
  void run(const ProbeOptions& options);

 private:
  World& world_;
  std::deque<Trial> trials_;
  double latest_seconds_ = 0;
};

/// An action with nothing to prepare.
template <class Work>
[[nodiscard]] Trial::Action whole(Work work) {
  return [work] {
    work();
    return Nanoseconds{0};
  };
}

}  // namespace bsp::detail
