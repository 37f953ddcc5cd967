#pragma once

#include <bsp/cost/gpu.hpp>

#include "gpu/kernels.hpp"
#include "support/parallel.hpp"

namespace test {

class OnDevice : public Parallel {
 protected:
  using Body = bsp::FunctionRef<void(bsp::World&, gpu::Device&)>;

  static void with_device(Body body, const gpu::DeviceOptions& options = {}) {
    on_all_ranks(block_of(body, options));
  }

  [[nodiscard]] static std::string failure_with_device(Body body,
                                                       const gpu::DeviceOptions& options = {}) {
    return failure_of(block_of(body, options));
  }

  /// The sums of rank 0's copies and launches.
  [[nodiscard]] bsp::GpuCost counts_of(Body body) {
    const bsp::Gpu card = bsp::Gpu::find("h100");
    bsp::GpuCost sums;
    for (const bsp::Superstep& step : recorded(block_of(body, {})).supersteps) {
      for (const bsp::GpuWork& work : step.gpu) {
        for (const bsp::GpuOperation& operation : work.operations) {
          if (work.rank == 0) sums.add(bsp::GpuCost::of(operation, card));
        }
      }
    }
    return sums;
  }

  static constexpr gpu::DeviceOptions emulated{.backend = bsp::Backend::emulated};

 private:
  static std::function<void(bsp::World&)> block_of(Body body, const gpu::DeviceOptions& options) {
    return [body, options](bsp::World& world) {
      gpu::Device device = make_device(world, options);
      body(world, device);
    };
  }
};

}  // namespace test
