#include <cuda_occupancy.h>
#include <gtest/gtest.h>

#include <bsp/cost/gpu.hpp>

namespace {

/// From NVIDIA's figures for each compute capability, and not from the bundled files.
cudaOccDeviceProp properties_of(int major, std::size_t shared_kib) {
  cudaOccDeviceProp card;
  card.computeMajor = major;
  card.computeMinor = 0;
  card.maxThreadsPerBlock = 1024;
  card.maxThreadsPerMultiprocessor = 2048;
  card.regsPerBlock = card.regsPerMultiprocessor = 65536;
  card.warpSize = 32;
  card.numSms = 1;
  card.sharedMemPerBlock = std::size_t{48} << 10;
  card.sharedMemPerMultiprocessor = shared_kib << 10;
  card.reservedSharedMemPerBlock = major >= 8 ? 1024 : 0;
  card.sharedMemPerBlockOptin = card.sharedMemPerMultiprocessor - card.reservedSharedMemPerBlock;
  return card;
}

int toolkits_blocks(const cudaOccDeviceProp& card, int threads, int registers, int shared_bytes) {
  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = 1024;
  kernel.numRegs = registers;
  kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  kernel.maxDynamicSharedSizeBytes = card.sharedMemPerBlockOptin;
  kernel.numBlockBarriers = 1;
  const cudaOccDeviceState state;
  cudaOccResult result{};
  EXPECT_EQ(cudaOccMaxActiveBlocksPerMultiprocessor(&result, &card, &kernel, &state, threads,
                                                    shared_bytes),
            CUDA_OCC_SUCCESS);
  return result.activeBlocksPerMultiprocessor;
}

TEST(Occupancy, EqualsTheToolkitsOverASweep) {
  for (const auto& [name, card] :
       {std::pair("v100", properties_of(7, 96)), std::pair("a100", properties_of(8, 164)),
        std::pair("h100", properties_of(9, 228))}) {
    const bsp::Gpu gpu = bsp::Gpu::find(name);
    for (int threads = 8; threads <= 1040; threads += 8) {
      for (int registers = 1; registers <= 255; registers += registers < 70 ? 1 : 5) {
        for (const int shared :
             {0, 1, 1000, 3072, 4097, 7169, 20'000, 49'152, 98'304, 166'912, 232'448}) {
          const bsp::Launch launch{
              .threads = 1.0 * threads, .shared_bytes = 1.0 * shared, .registers = 1.0 * registers};
          ASSERT_EQ(bsp::Occupancy::of(launch, gpu).blocks,
                    toolkits_blocks(card, threads, registers, shared))
              << name << ": " << threads << " threads, " << registers << " registers, " << shared;
        }
      }
    }
  }
}

}  // namespace
