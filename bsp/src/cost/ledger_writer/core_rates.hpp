#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include <bsp/cost/ledger.hpp>

// The benchmark kernels for a core's flop rate and memory bandwidth. The probe and the ledger's
// "rates" record use the same ones, so that their figures can be compared.

namespace bsp::detail {

/// y += a x on vectors that fit in the first-level cache. One `run` does `flops` flops.
class Daxpy {
 public:
  static constexpr std::size_t length = 1024;
  static constexpr double flops = 4 * length;

  Daxpy();
  void run();

 private:
  alignas(64) std::array<double, length> x_;
  alignas(64) std::array<double, length> y_;
};

/// The same loop over a working set of any size. For each element it reads two words and writes
/// one.
class Sweep {
 public:
  explicit Sweep(std::size_t largest_set_bytes) : memory_(largest_set_bytes / sizeof(double), 1) {}

  void run(std::size_t set_bytes);
  [[nodiscard]] static double traffic_bytes(std::size_t set_bytes) {
    return 1.5 * static_cast<double>(set_bytes);
  }

 private:
  std::vector<double> memory_;
};

/// Measures the calling core while `thread_count` threads do so at once. The largest working set is
/// the thread's share of `data_bytes`, but at least 32 KiB and at most 128 MiB. For `shares_core`
/// see ComputeClock.
[[nodiscard]] Rates measure_core_rates(std::size_t data_bytes, int thread_count, bool shares_core);

}  // namespace bsp::detail
