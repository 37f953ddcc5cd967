#pragma once

#include <array>
#include <cstddef>
#include <vector>

// The loops by which processors are compared.

namespace bsp::detail {

/// y += a x in the first cache.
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

/// The same loop over a working set of any size. It reads two words and writes one.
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

}  // namespace bsp::detail
