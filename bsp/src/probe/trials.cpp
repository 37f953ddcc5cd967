#include "probe/trials.hpp"

#include <algorithm>
#include <chrono>

#include <bsp/collectives/reduce.hpp>

namespace bsp::detail {
namespace {

constexpr int sweep_count = 15;
constexpr int least_sweep_count = 3;
/// A series ends with the first size that takes this long.
constexpr double slow_seconds = 0.02;

Nanoseconds real_now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

Trial::Times Trial::time(World& world, int repeats) const {
  const auto clock = is_local_ ? real_now : now;
  world.sync();
  Nanoseconds preparing = 0;
  const Nanoseconds start = clock();
  for (int i = 0; i < repeats; ++i) preparing += action_();
  const double seconds = to_seconds(clock() - start) / repeats;
  return all_reduce(world, Times{seconds, to_seconds(preparing) / repeats, seconds},
                    [](const Times& a, const Times& b) {
                      return Times{std::max(a.slowest, b.slowest),
                                   std::max(a.slowest_preparing, b.slowest_preparing),
                                   a.sum + b.sum};
                    });
}

double Trial::calibrate(World& world) {
  // The first two calls grow the buffers, so their time is discarded.
  std::ignore = time(world, 2);
  return estimate_seconds_ = std::max(time(world, 1).slowest, 1e-8);
}

void Trial::sample(World& world, double slot_seconds) {
  // Simulated time has no noise and is slow to compute. A few repeats are still needed to amortise
  // the skew between the ranks' starts.
  const double most = is_clock_simulated() ? 8 : 1e6;
  const double repeats = std::clamp(slot_seconds / estimate_seconds_, 1.0, most);
  // Warm up: other trials have evicted the caches, and the buffers may have been released.
  std::ignore = time(world, estimate_seconds_ < slow_seconds / 2 ? 2 : 1);
  const auto [all, preparing, sum] = time(world, static_cast<int>(repeats));
  estimate_seconds_ = std::max(all, 1e-9);
  samples_.push_back(std::max(all - preparing, 1e-9));
  preparing_samples_.push_back(preparing);
  unevenness_samples_.push_back(sum > 0 ? (all * world.size() / sum) - 1 : 0);
}

double Trial::spread() const {
  return (quantile(samples_, 0.9) - quantile(samples_, 0.1)) / 2 / seconds();
}

double Trial::quantile(std::vector<double> values, double fraction) {
  std::ranges::sort(values);
  return values[static_cast<std::size_t>(fraction * static_cast<double>(values.size()))];
}

double Series::median_of(double (Trial::*fraction)() const) const {
  std::vector<double> values;
  values.reserve(trials.size());
  for (const auto& [x, trial] : trials) values.push_back((trial->*fraction)());
  return std::clamp(Trial::median(values), 0.0, 1.0);
}

const Trial* Trials::add(Trial::Action action, bool is_local) {
  Trial& trial = trials_.emplace_back(std::move(action), is_local);
  latest_seconds_ = trial.calibrate(world_);
  return &trial;
}

Series Trials::add_series(std::size_t first, std::size_t last, std::size_t factor,
                          const std::function<Trial::Action(std::size_t)>& action_for,
                          bool is_local) {
  Series series;
  for (std::size_t size = first; size <= last; size *= factor) {
    series.trials.emplace_back(static_cast<double>(size), add(action_for(size), is_local));
    // One slow call may be noise, so the series ends only if a second call is slow too.
    if (!is_local && latest_seconds_ > slow_seconds &&
        trials_.back().calibrate(world_) > slow_seconds)
      break;
  }
  return series;
}

void Trials::run(const ProbeOptions& options) {
  const Nanoseconds start = now();
  const double slot_seconds = options.seconds / sweep_count / static_cast<double>(trials_.size());
  for (int sweep = 1; sweep <= sweep_count; ++sweep) {
    for (Trial& trial : trials_) trial.sample(world_, slot_seconds);
    const bool is_late = is_clock_simulated() || to_seconds(now() - start) > 2 * options.seconds;
    const bool stops = all_reduce(world_, is_late, std::logical_or{}) && sweep >= least_sweep_count;
    if (options.on_progress && world_.rank() == 0) {
      options.on_progress(stops ? 1.0 : static_cast<double>(sweep) / sweep_count);
    }
    if (stops) break;
  }
}

}  // namespace bsp::detail
