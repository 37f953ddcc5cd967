#pragma once

#include <deque>
#include <functional>
#include <vector>

#include <bsp/cost/curve.hpp>
#include <bsp/probe/probe.hpp>

#include "core/clock.hpp"

// The probe's timing harness: it calibrates microbenchmarks and samples them in interleaved sweeps.

namespace bsp::detail {

/// One microbenchmark. It is sampled once in each sweep over all trials, so that a burst of noise
/// spoils one sample of many trials and not all samples of one. A sample is the slowest rank's time
/// for one call.
class Trial {
 public:
  /// Runs the benchmark once. Returns the time that it spent on preparation, which is recorded
  /// separately.
  using Action = std::function<Nanoseconds()>;

  /// `is_local` means that the action does not communicate. It is then timed by the real clock,
  /// since it takes no time on a simulated one.
  Trial(Action action, bool is_local) : action_(std::move(action)), is_local_(is_local) {}

  /// Collective. Returns the seconds of one call.
  double calibrate(World& world);
  /// Collective. Adds one sample, repeating the action for about `slot_seconds`.
  void sample(World& world, double slot_seconds);

  [[nodiscard]] const std::vector<double>& samples() const { return samples_; }
  [[nodiscard]] double seconds() const { return median(samples_); }
  [[nodiscard]] double preparing_seconds() const { return median(preparing_samples_); }
  /// The first quartile of the samples, which other users' load affects less than the median.
  [[nodiscard]] double quiet_seconds() const { return quantile(samples_, 0.25); }
  /// The slowest rank's time divided by the mean time, minus 1.
  [[nodiscard]] double unevenness() const { return median(unevenness_samples_); }
  /// Half the distance between the first and the last decile, divided by the median.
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

/// The trials of one benchmark at several sizes.
struct Series {
  std::vector<std::pair<double, const Trial*>> trials;

  /// The curve of `y(size, trial)` against size.
  template <class Y>
  [[nodiscard]] Curve curve(Y y) const {
    Curve result;
    for (const auto& [x, trial] : trials) result.points.push_back({x, y(x, *trial)});
    return result;
  }
  /// The median of `fraction` over the sizes, clamped to the range 0 to 1.
  [[nodiscard]] double median_of(double (Trial::*fraction)() const) const;
};

/// All trials of a probe. Every rank must add the same trials in the same order; a rank that takes
/// no part in one gives an action that does nothing.
class Trials {
 public:
  explicit Trials(World& world) : world_(world) {}

  /// Collective: it runs the action a few times to calibrate it. The Trial lives as long as this
  /// object.
  const Trial* add(Trial::Action action, bool is_local = false);
  /// Adds a trial for each size from `first` to `last`, multiplying by `factor`. Unless `is_local`,
  /// it stops after the first size that is slow.
  Series add_series(std::size_t first, std::size_t last, std::size_t factor,
                    const std::function<Trial::Action(std::size_t)>& action_for,
                    bool is_local = false);
  void run(const ProbeOptions& options);

 private:
  World& world_;
  std::deque<Trial> trials_;
  double latest_seconds_ = 0;
};

/// Wraps `work` as an action that is timed in full, with no preparation.
template <class Work>
[[nodiscard]] Trial::Action whole(Work work) {
  return [work] {
    work();
    return Nanoseconds{0};
  };
}

}  // namespace bsp::detail
