// This must not compile. Without a word, nvcc would make a kernel that does nothing.
#include <complex>

#include <bsp/gpu/gpu.hpp>

void add_up(bsp::gpu::Device& device, bsp::gpu::Array<std::complex<double>>& values) {
  device.launch(
      {}, 1, bsp::gpu::update(values),
      [] BSP_KERNEL(std::size_t i, bsp::gpu::View<std::complex<double>> v) { v[i] += v[1]; });
}
