#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include <Eigen/Core>

#include <bsp/collectives/broadcast.hpp>
#include <bsp/collectives/reduce.hpp>
#include <bsp/core/error.hpp>
#include <bsp/core/function_ref.hpp>
#include <bsp/cost/fitting.hpp>
#include <bsp/probe/probe.hpp>
#include <bsp/runtime/array.hpp>

#include "core/clock.hpp"
#include "core/system.hpp"

namespace bsp {
namespace {

constexpr int sweep_count = 15;
constexpr int least_sweep_count = 3;

/// The slowest rank's time for one of `repeats` calls.
double seconds_each(World& world, int repeats, FunctionRef<void()> action) {
  world.sync();
  const detail::Nanoseconds start = detail::now();
  for (int i = 0; i < repeats; ++i) action();
  const double seconds = detail::to_seconds(detail::now() - start) / repeats;
  return all_reduce(world, seconds, [](double a, double b) { return std::max(a, b); });
}

/// Something that is timed once in each sweep, so that a noisy moment spoils one sample of many
/// experiments and not all samples of one.
class Experiment {
 public:
  explicit Experiment(std::function<void()> action) : action_(std::move(action)) {}

  void calibrate(World& world, double slot_seconds) {
    // The first two grow the buffers.
    seconds_each(world, 2, action_);
    const double seconds = std::max(seconds_each(world, 3, action_), 1e-9);
    repeats_ = static_cast<int>(std::clamp(slot_seconds / seconds, 1.0, 1e6));
  }
  void sample(World& world) { samples_.push_back(seconds_each(world, repeats_, action_)); }

  [[nodiscard]] const std::vector<double>& samples() const { return samples_; }
  [[nodiscard]] double median() const {
    std::vector<double> sorted = samples_;
    std::ranges::sort(sorted);
    return sorted[sorted.size() / 2];
  }

 private:
  std::function<void()> action_;
  int repeats_ = 1;
  std::vector<double> samples_;
};

class Daxpy {
 public:
  static constexpr Eigen::Index length = 1024;
  static constexpr double flops = 4 * length;

  Daxpy() {
    x_.fill(2);
    y_.fill(1);
  }

  /// The second update undoes the first, so the numbers stay ordinary however long it runs.
  void run() {
    // Eigen unrolls a fixed size. A rolled loop's speed would depend on where its code happens to
    // lie.
    using Strip = Eigen::Matrix<double, 16, 1>;
    for (const double factor : {1.0 / 3, -1.0 / 3}) {
      for (Eigen::Index i = 0; i < length; i += Strip::SizeAtCompileTime) {
        Strip::MapAligned(&y_[i]) += factor * Strip::MapAligned(&x_[i]);
      }
      asm volatile("" : : "r"(y_.data()) : "memory");
    }
  }

 private:
  alignas(64) std::array<double, length> x_;
  alignas(64) std::array<double, length> y_;
};

/// Every rank sends h words and receives h, spread evenly over the other ranks.
class Relation {
 public:
  Relation(World& world, const ProbeOptions& options)
      : world_(world),
        scattered_(options.scattered),
        source_(options.max_words, 1.0),
        target_(world, options.max_words) {}

  void run(std::size_t h) {
    const std::size_t partners = std::min<std::size_t>(world_.size() - 1, h);
    for (std::size_t k = 0; k < partners; ++k) {
      const int rank = static_cast<int>((world_.rank() + 1 + k) % world_.size());
      const std::size_t begin = h * k / partners;
      const std::size_t end = h * (k + 1) / partners;
      if (scattered_) {
        for (std::size_t i = begin; i < end; ++i) target_.put(rank, i, source_[i]);
      } else {
        target_.put(rank, begin, std::span(source_).subspan(begin, end - begin));
      }
    }
    world_.sync();
  }

 private:
  World& world_;
  bool scattered_;
  std::vector<double> source_;
  Array<double> target_;
};

/// Zero, and sizes in equal ratios up to `most`. One rank can only have h = 0.
std::vector<std::size_t> sizes_to_time(int p, std::size_t most) {
  constexpr int count = 20;
  std::vector<std::size_t> sizes(3, 0);
  for (int i = 0; p > 1 && i < count; ++i) {
    const auto h = static_cast<std::size_t>(std::llround(std::pow(most, i / (count - 1.0))));
    if (h > sizes.back()) sizes.push_back(std::min(h, most));
  }
  return sizes;
}

void run_sweeps(World& world, std::vector<Experiment>& experiments, const ProbeOptions& options) {
  const detail::Nanoseconds start = detail::now();
  const double slot_seconds =
      options.seconds / sweep_count / static_cast<double>(experiments.size());
  for (Experiment& experiment : experiments) experiment.calibrate(world, slot_seconds);

  for (int sweep = 1; sweep <= sweep_count; ++sweep) {
    for (Experiment& experiment : experiments) experiment.sample(world);
    const bool is_late = detail::to_seconds(detail::now() - start) > 2 * options.seconds;
    const bool stops = all_reduce(world, is_late, std::logical_or{}) && sweep >= least_sweep_count;
    if (options.on_progress && world.rank() == 0) {
      options.on_progress(stops ? 1.0 : static_cast<double>(sweep) / sweep_count);
    }
    if (stops) break;
  }
}

}  // namespace

Machine probe(World& world, const ProbeOptions& options) {
  if (!(options.seconds > 0) || options.max_words == 0) {
    throw UsageError("probe needs a time and a largest h above zero");
  }
  Daxpy daxpy;
  Relation relation(world, options);
  const std::vector<std::size_t> sizes = sizes_to_time(world.size(), options.max_words);
  std::vector<Experiment> experiments;
  experiments.reserve(sizes.size() + 1);
  for (const std::size_t h : sizes) experiments.emplace_back([&relation, h] { relation.run(h); });
  experiments.emplace_back([&] { daxpy.run(); });
  run_sweeps(world, experiments, options);

  std::vector<double> rates = experiments.back().samples();
  for (double& rate : rates) rate = Daxpy::flops / rate;
  std::vector<ProbePoint> points;
  points.reserve(sizes.size());
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    points.push_back({static_cast<double>(sizes[i]), experiments[i].median()});
  }

  std::array<char, 64> name{};
  detail::host_name().copy(name.data(), name.size() - 1);
  broadcast(world, name);

  const Estimate r = estimate_mean(rates);
  const auto [g, l] = fit_g_and_l(points);
  return {.name = name.data(),
          .p = world.size(),
          .r = r.value,
          .g = g.value,
          .l = l.value,
          .probe = ProbeRecord{options.scattered ? "scattered" : "blocks", r.interval, g.interval,
                               l.interval, std::move(points)}};
}

}  // namespace bsp
