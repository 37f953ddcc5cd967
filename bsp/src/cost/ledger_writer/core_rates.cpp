#include "cost/ledger_writer/core_rates.hpp"

#include <algorithm>
#include <cstring>

#include <bsp/core/function_ref.hpp>

#include "core/cpu/compute_clock.hpp"
#include "core/system.hpp"

namespace bsp::detail {
namespace {

constexpr std::size_t smallest_set_bytes = std::size_t{32} << 10;
constexpr std::size_t largest_set_bytes = std::size_t{128} << 20;

constexpr std::size_t strip_length = 16;

/// The size of the widest vector registers that the compiler may use.
constexpr std::size_t vector_bytes = __BIGGEST_ALIGNMENT__;
using Vector [[gnu::vector_size(vector_bytes)]] = double;

// Vectorised and unrolled by hand, since the speed of a plain loop would depend on the compiler and
// on the alignment of its code.
void add_multiple(double* y, double factor, const double* x, std::size_t length) {
  for (std::size_t strip = 0; strip + strip_length <= length; strip += strip_length) {
#pragma GCC unroll 16
    for (std::size_t i = 0; i < strip_length; i += vector_bytes / sizeof(double)) {
      Vector sum;
      Vector term;
      std::memcpy(&sum, y + strip + i, vector_bytes);
      std::memcpy(&term, x + strip + i, vector_bytes);
      sum += factor * term;
      std::memcpy(y + strip + i, &sum, vector_bytes);
    }
  }
  asm volatile("" : : "r"(y) : "memory");
}

double median_seconds(bool shares_core, std::size_t repeats, FunctionRef<void()> action) {
  std::array<double, 3> samples{};
  action();
  for (double& sample : samples) {
    ComputeClock clock(shares_core);
    clock.start(now());
    for (std::size_t i = 0; i < repeats; ++i) action();
    clock.advance(now());
    sample = to_seconds(std::max<Nanoseconds>(clock.compute(), 1)) / static_cast<double>(repeats);
  }
  std::ranges::sort(samples);
  return samples[1];
}

}  // namespace

Daxpy::Daxpy() {
  x_.fill(2);
  y_.fill(1);
}

void Daxpy::run() {
  // The second update undoes the first, so the values stay bounded however long it runs.
  for (const double factor : {1.0 / 3, -1.0 / 3})
    add_multiple(y_.data(), factor, x_.data(), length);
}

void Sweep::run(std::size_t set_bytes) {
  const std::size_t length = set_bytes / sizeof(double) / 2 / strip_length * strip_length;
  add_multiple(memory_.data(), 0x1p-60, memory_.data() + length, length);
}

Rates measure_core_rates(std::size_t data_bytes, int thread_count, bool shares_core) {
  Daxpy daxpy;
  Rates rates{.processor = processor_name(),
              .r = Daxpy::flops / median_seconds(shares_core, 1000, [&] { daxpy.run(); })};
  // Concurrent threads overflow the shared cache together, so each needs less memory; but each must
  // still overflow its private caches.
  const std::size_t most_bytes = largest_set_bytes / std::min(thread_count, 4);
  const std::size_t last_bytes =
      std::clamp(data_bytes / thread_count, smallest_set_bytes, most_bytes);
  Sweep sweep(last_bytes);
  for (std::size_t set_bytes = smallest_set_bytes;;
       set_bytes = std::min(4 * set_bytes, last_bytes)) {
    const double seconds = median_seconds(shares_core, 1 + ((std::size_t{8} << 20) / set_bytes),
                                          [&] { sweep.run(set_bytes); });
    rates.bandwidth.points.push_back(
        {static_cast<double>(set_bytes), Sweep::traffic_bytes(set_bytes) / seconds});
    if (set_bytes == last_bytes) return rates;
  }
}

}  // namespace bsp::detail
