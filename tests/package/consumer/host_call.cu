// This must not compile. By default nvcc only warns, and makes a kernel that does nothing.
#include <bsp/gpu/gpu.hpp>

void only_on_the_host(std::size_t index);

void call_the_host(bsp::gpu::Device& device) {
  device.launch({}, 1, [] BSP_KERNEL(std::size_t index) { only_on_the_host(index); });
}
