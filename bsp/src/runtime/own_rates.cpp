#include "runtime/own_rates.hpp"

#include <algorithm>

#include "core/clock.hpp"
#include "core/kernels.hpp"
#include "core/system.hpp"

namespace bsp::detail {
namespace {

constexpr std::size_t smallest_set_bytes = std::size_t{32} << 10;
constexpr std::size_t largest_set_bytes = std::size_t{128} << 20;

double median_seconds(std::size_t repeats, FunctionRef<void()> action) {
  std::array<double, 3> samples{};
  action();
  for (double& sample : samples) {
    const Nanoseconds start = now();
    for (std::size_t i = 0; i < repeats; ++i) action();
    sample = to_seconds(std::max<Nanoseconds>(now() - start, 1)) / static_cast<double>(repeats);
  }
  std::ranges::sort(samples);
  return samples[1];
}

}  // namespace

Rates measure_own_rates(std::size_t data_bytes, int thread_count) {
  Daxpy daxpy;
  Rates rates{.processor = processor_name(),
              .r = Daxpy::flops / median_seconds(1000, [&] { daxpy.run(); })};
  // Threads that sweep at once outgrow the shared cache together, but each must outgrow its own.
  const std::size_t most_bytes = largest_set_bytes / std::min(thread_count, 4);
  const std::size_t last_bytes =
      std::clamp(data_bytes / thread_count, smallest_set_bytes, most_bytes);
  Sweep sweep(last_bytes);
  for (std::size_t set_bytes = smallest_set_bytes;;
       set_bytes = std::min(4 * set_bytes, last_bytes)) {
    const double seconds =
        median_seconds(1 + ((std::size_t{8} << 20) / set_bytes), [&] { sweep.run(set_bytes); });
    rates.bandwidth.points.push_back(
        {static_cast<double>(set_bytes), Sweep::traffic_bytes(set_bytes) / seconds});
    if (set_bytes == last_bytes) return rates;
  }
}

}  // namespace bsp::detail
