#include "gpu/algorithm_kernels.hpp"

#ifdef __CUDACC__
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#endif

#include <bsp/gpu/algorithms.hpp>

namespace test {
namespace {

struct Largest {
  BSP_KERNEL double operator()(double left, double right) const {
    return left < right ? right : left;
  }
};

struct HasLessMagnitude {
  BSP_KERNEL bool operator()(double left, double right) const {
    return left * left < right * right;
  }
};

}  // namespace

void running_largest(gpu::Device& device, gpu::Access<const double> in, gpu::Access<double> out) {
  gpu::inclusive_scan(device, in, out, Largest{});
}

void sum_before(gpu::Device& device, Keys& values) {
  gpu::exclusive_scan(device, gpu::read(values), gpu::overwrite(values), 5);
}

std::size_t keep_positive(gpu::Device& device, const Values& in, Values& out) {
  return gpu::compact(device, gpu::read(in), gpu::overwrite(out),
                      [] BSP_KERNEL(double value) { return value > 0; });
}

void sort_rising(gpu::Device& device, Values& values) {
  gpu::sort(device, gpu::update(values));
}

void sort_by_magnitude(gpu::Device& device, Values& keys, Keys& values) {
  gpu::sort_by_key(device, gpu::update(keys), gpu::update(values), HasLessMagnitude{});
}

void sort_into_bins(gpu::Device& device, Keys& keys, Keys& values, Keys& starts) {
  gpu::sort_by_key(device, gpu::update(keys), gpu::update(values),
                   gpu::KeysBelow{starts.size() - 1});
  gpu::find_starts(device, gpu::read(keys), gpu::overwrite(starts));
}

void scale_by_thrust(gpu::Device& device, Values& values, double factor) {
  const std::size_t count = values.size();
  const auto scale = [factor] BSP_KERNEL(double& value) { value *= factor; };
  device.submit({.name = "thrust", .flops = static_cast<double>(count)}, gpu::update(values),
                [&]([[maybe_unused]] gpu::Stream stream, double* data) {
#ifdef __CUDACC__
                  if (stream != nullptr) {
                    thrust::for_each_n(thrust::cuda::par_nosync.on(stream), data, count, scale);
                    return;
                  }
#endif
                  std::for_each_n(data, count, scale);
                });
}

}  // namespace test
