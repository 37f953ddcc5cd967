#include "gpu/cuda_stand_in.hpp"
#include "gpu/fixture.hpp"

// The logic of the CUDA back end, on a stand-in for CUDA's runtime.
namespace {

using namespace test;
using bsp::World;
using ::testing::AllOf;
using ::testing::HasSubstr;

constexpr std::size_t mebibyte = std::size_t{1} << 20;
constexpr std::size_t values_in_mebibyte = mebibyte / sizeof(double);

class CudaDriver : public OnDevice {
 protected:
  void SetUp() override { cuda() = {}; }
};

void launch_once(World& /*world*/, gpu::Device& device) {
  Values values(device, 8);
  add(device, gpu::update(values), 1);
}

TEST_ON_RANKS(CudaDriver, ReportsALaunchThatFails) {
  if (rank() == 0) cuda().launch_result = cudaErrorLaunchOutOfResources;
  EXPECT_THAT(failure_with_device(launch_once), HasSubstr("kernel 'add' failed: CUDA error 701"));
  EXPECT_THAT(failure_with_device([](World&, gpu::Device& device) {
                std::ignore = largest_coordinates(device, {2, 2, 2});
              }),
              HasSubstr("kernel 'largest' failed: CUDA error 701"));
}

TEST_ON_RANKS(CudaDriver, LeavesAnEarlierErrorToTheHost) {
  cuda().last_error = cudaErrorPeerAccessAlreadyEnabled;
  with_device([](World& world, gpu::Device& device) {
    Values values(device, 100);
    add(device, gpu::update(values), 1);
    values.put(world.next_rank(), 0, values.slice(0, 10, 2));
    world.sync();
  });
  EXPECT_EQ(cuda().last_error, cudaErrorPeerAccessAlreadyEnabled);
}

TEST_ON_RANKS(CudaDriver, BlamesASubmissionForItsOwnErrorsOnly) {
  EXPECT_THAT(failure_with_device([](World&, gpu::Device& device) {
                cuda().last_error = cudaErrorPeerAccessAlreadyEnabled;
                device.submit({.name = "sound"}, [](gpu::Stream) {});
                device.wait();
                if (rank() != 0) return;
                device.submit({.name = "faulty"},
                              [](gpu::Stream) { cuda().last_error = cudaErrorInvalidValue; });
              }),
              HasSubstr("kernel 'faulty' failed: CUDA error 1"));
}

TEST_ON_RANKS(CudaDriver, DoesNotEmulateACardThatIsBusy) {
  cuda().current_device = rank();
  cuda().busy_device = size() - 1;
  EXPECT_THAT(failure_with_device(launch_once, {.backend = bsp::Backend::automatic}),
              AllOf(HasSubstr("rank " + std::to_string(size() - 1)),
                    HasSubstr("cannot be opened: CUDA error 46")));
}

TEST_ON_RANKS(CudaDriver, TakesTheCardThatTheHostHasChosen) {
  cuda().current_device = 3 - rank();
  with_device(launch_once);
  EXPECT_EQ(cuda().device_of_last_launch, 3 - rank());
  EXPECT_EQ(cuda().current_device, 3 - rank());
}

TEST_ON_RANKS(CudaDriver, PutsTheHostsCardBackAfterUsingAnother) {
  cuda().current_device = 3;
  with_device(
      [](World& world, gpu::Device& device) {
        launch_once(world, device);
        EXPECT_EQ(cuda().current_device, 3);
      },
      {.index = 1});
  EXPECT_EQ(cuda().device_of_last_launch, 1);
  EXPECT_EQ(cuda().current_device, 3);
}

TEST_ON_RANKS(CudaDriver, PinsOnlyTheFacesThatItCopiesAndEachOnce) {
  with_device([](World& world, gpu::Device& device) {
    constexpr std::size_t face = (2 * values_in_mebibyte) + 1;
    Values grid(device, 200 * face);
    std::size_t pinned_at_first = 0;
    for (int step = 0; step < 4; ++step) {
      add(device, gpu::update(grid), 1);
      grid.get(world.next_rank(), face, grid.slice(0, face));
      world.sync();
      if (step == 1) pinned_at_first = cuda().bytes_ever_pinned;
    }
    EXPECT_LT(cuda().pinned_bytes(), 5 * mebibyte);
    EXPECT_EQ(cuda().bytes_ever_pinned, pinned_at_first);
  });
}

TEST_ON_RANKS(CudaDriver, PinsInProportionToAWindowThatSlides) {
  with_device([](World&, gpu::Device& device) {
    constexpr std::size_t window = values_in_mebibyte + 1;
    Values values = Values::local(device, 40 * window);
    add(device, gpu::update(values), 1);
    for (std::size_t first = 0; first < values.size(); first += window)
      std::ignore = values.host_read(first, window);
    EXPECT_LT(cuda().bytes_ever_pinned, 4 * 40 * mebibyte);
  });
}

TEST_ON_RANKS(CudaDriver, GivesTheHostSpansThatCudaCanCopy) {
  with_device([](World&, gpu::Device& device) {
    Values values = Values::local(device, 8 * values_in_mebibyte);
    add(device, gpu::update(values, values_in_mebibyte, values_in_mebibyte), 1);
    const std::span<const double> all = values.host_read();
    std::vector<double> copy(all.size());
    EXPECT_EQ(cudaMemcpyAsync(copy.data(), all.data(), all.size_bytes(), cudaMemcpyDefault),
              cudaSuccess);
  });
}

TEST_ON_RANKS(CudaDriver, GivesBackStagingThatIsNoLongerUsed) {
  with_device([](World& world, gpu::Device& device) {
    Values values(device, 8 * values_in_mebibyte);
    add(device, gpu::update(values), 1);
    values.put(world.next_rank(), 0, values.slice(0, values.size()));
    for (int step = 0; step < 10; ++step) world.sync();
    EXPECT_GE(cuda().pinned_bytes(), 8 * mebibyte);
    for (int step = 0; step < 300; ++step) world.sync();
    EXPECT_EQ(cuda().pinned_bytes(), 0);
  });
}

}  // namespace
