#include "core/kernels.hpp"

#include <Eigen/Core>

namespace bsp::detail {
namespace {

// Eigen unrolls a fixed size. A rolled loop's speed would depend on where its code happens to lie.
using Strip = Eigen::Matrix<double, 16, 1>;
constexpr std::size_t strip_length = Strip::SizeAtCompileTime;

void add_multiple(double* y, double factor, const double* x, std::size_t length) {
  for (std::size_t i = 0; i + strip_length <= length; i += strip_length) {
    Strip::MapAligned(y + i) += factor * Strip::MapAligned(x + i);
  }
  asm volatile("" : : "r"(y) : "memory");
}

}  // namespace

Daxpy::Daxpy() {
  x_.fill(2);
  y_.fill(1);
}

void Daxpy::run() {
  // The second update undoes the first, so the numbers stay ordinary however long it runs.
  for (const double factor : {1.0 / 3, -1.0 / 3})
    add_multiple(y_.data(), factor, x_.data(), length);
}

void Sweep::run(std::size_t set_bytes) {
  const std::size_t length = set_bytes / sizeof(double) / 2 / strip_length * strip_length;
  add_multiple(memory_.data(), 0x1p-60, memory_.data() + length, length);
}

}  // namespace bsp::detail
