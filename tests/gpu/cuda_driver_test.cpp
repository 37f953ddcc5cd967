#include <cstdlib>

#include <dlfcn.h>

#include <bsp/core/version.hpp>
#include <bsp/interop/mpi.hpp>

#include "gpu/cuda_stand_in.hpp"
#include "gpu/fixture.hpp"

// The logic of the CUDA back end, on a stand-in for CUDA's runtime.
namespace {

using namespace test;
using bsp::World;
using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::size_t mebibyte = std::size_t{1} << 20;
constexpr std::size_t values_in_mebibyte = mebibyte / sizeof(double);

class CudaDriver : public OnDevice {
 protected:
  void SetUp() override { cuda() = {}; }
  void TearDown() override {
    for (const char* name :
         {"BSP_DEVICE", "BSP_CUDA_AWARE_MPI", "CUDA_VISIBLE_DEVICES", "SLURM_GPUS_ON_NODE"})
      unsetenv(name);
    OnDevice::TearDown();
  }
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

TEST_ON_RANKS(CudaDriver, DoesNotEmulateOnSomeRanksOnly) {
  if (rank() == size() - 1) cuda().count_result = cudaErrorNoDevice;
  EXPECT_THAT(failure_with_device(launch_once),
              AllOf(HasSubstr("rank " + std::to_string(size() - 1)),
                    HasSubstr("other ranks run their kernels on a GPU, but this one finds none"),
                    HasSubstr("CUDA sees no device")));
  with_device(launch_once, rank() == size() - 1 ? emulated : gpu::DeviceOptions{});
}

TEST_ON_RANKS(CudaDriver, EmulatesOnlyWhereThereIsNoCardAndNoneWasPromised) {
  cuda().count_result = cudaErrorNoDevice;
  with_device([](World&, gpu::Device& device) { EXPECT_TRUE(device.is_emulated()); });
  if (rank() == 0) setenv("SLURM_GPUS_ON_NODE", "2", 1);
  EXPECT_THAT(failure_with_device(launch_once), HasSubstr("Slurm has given this job GPUs"));
  if (rank() == 0) cuda().count_result = cudaErrorInsufficientDriver;
  EXPECT_THAT(failure_with_device(launch_once), HasSubstr("no GPU to use: CUDA error 35"));
}

TEST_ON_RANKS(CudaDriver, TakesTheBackEndFromRank0) {
  for (const bool emulates : {true, false}) {
    setenv("BSP_DEVICE", emulates == (rank() == 0) ? "emulated" : "cuda", 1);
    with_device([&](World&, gpu::Device& device) { EXPECT_EQ(device.is_emulated(), emulates); });
  }
}

TEST_ON_RANKS(CudaDriver, SaysHowToBuildForACardWithoutCode) {
  if (rank() == 0) cuda().load_result = cudaErrorNoKernelImageForDevice;
  EXPECT_THAT(failure_with_device(launch_once), HasSubstr("build it with CUDAARCHS=70"));
}

TEST_ON_RANKS(CudaDriver, RanksThatSeeTheSameCardsTakeThemInTurn) {
  cuda().has_context = false;
  with_device(launch_once);
  EXPECT_EQ(cuda().device_of_last_launch, rank());
  // As with Slurm's --gpu-bind=closest, and tasks that alternate between the sockets.
  cuda().device_count = 2;
  setenv("CUDA_VISIBLE_DEVICES", rank() % 2 == 0 ? "0,1" : "2,3", 1);
  with_device(launch_once);
  EXPECT_EQ(cuda().device_of_last_launch, rank() / 2);
}

TEST_ON_RANKS(CudaDriver, JobsOnPartsOfAHostTakeDifferentCards) {
  cuda().has_context = false;
  bsp::attach(MPI_COMM_SELF).spawn([](World& world) {
    gpu::Device device = make_device(world);
    launch_once(world, device);
  });
  EXPECT_EQ(cuda().device_of_last_launch, rank());
}

TEST_ON_RANKS(CudaDriver, QueuesAllOnTheHostsStreamAndLeavesIt) {
  for (const auto& [stream, name] : {std::pair(stream_numbered(77), "77"), {nullptr, "legacy"}}) {
    cuda().calls.clear();
    with_device(
        [](World& world, gpu::Device& device) {
          std::array<double, 4> memory{};
          Values values(device, memory);
          add(device, gpu::update(values), 1);
          values.put(world.next_rank(), 0, values.slice(0, 2, 2));
          world.sync();
        },
        {.stream = stream});
    EXPECT_GE(cuda().calls.size(), 4);
    EXPECT_THAT(cuda().calls, Each(AllOf(EndsWith(name), Not(HasSubstr("destroy")))));
  }
}

TEST_ON_RANKS(CudaDriver, RefusesToEmulateOnTheMemoryOfACard) {
  with_device(
      [](World&, gpu::Device& device) {
        std::array<double, 4> memory{};
        cuda().gpu_address = memory.data();
        EXPECT_THROW(Values(device, memory), bsp::UsageError);
      },
      emulated);
}

/// The calls of an exchange after the first, with the interior between its start and its wait.
std::vector<std::string> calls_of_exchange(World& world, gpu::Device& device) {
  const bsp::Grid<3> grid(world, {16, 16, 16}, {.stencil = bsp::Stencil::box, .periodic = true});
  gpu::Field<double, 3> now(device, grid);
  gpu::Field<double, 3> next(device, grid);
  grid.fill_ghosts(now);
  cuda().calls.clear();
  bsp::Pending<void> ghosts = grid.start_fill_ghosts(now);
  add_neighbours(device, grid, false, now, next);
  cuda().is_stream_done = false;
  EXPECT_FALSE(ghosts.test());
  ghosts.wait();
  return cuda().calls;
}

TEST_ON_RANKS(CudaDriver, CopiesGhostsOnASecondStreamWhileTheInteriorRuns) {
  with_device([](World& world, gpu::Device& device) {
    EXPECT_THAT(
        calls_of_exchange(world, device),
        ElementsAre("launch on 1", "record on 1", "await on 2", "copy on 2", "launch on 1",
                    "synchronize on 2", "copy on 2", "record on 2", "await on 1", "launch on 1"));
  });
}

void expect_copies(World& world, gpu::Device& device) {
  EXPECT_THAT(calls_of_exchange(world, device), testing::Contains(HasSubstr("copy")).Times(2));
}

TEST_ON_RANKS(CudaDriver, CopiesNoGhostsWhereMpiIsCudaAware) {
  cuda().is_mpi_cuda_aware = true;
  bool unused = false;
  bool& is_switched_on = bsp::mpi_library().starts_with("Open MPI v4.")
                             ? *static_cast<bool*>(dlsym(RTLD_DEFAULT, "opal_cuda_support"))
                             : unused;
  if (&is_switched_on != &unused) with_device(expect_copies);
  is_switched_on = true;
  cuda().stream_count = 0;
  with_device([](World& world, gpu::Device& device) {
    EXPECT_THAT(calls_of_exchange(world, device),
                ElementsAre("launch on 1", "record on 1", "await on 2", "launch on 1",
                            "synchronize on 2", "record on 2", "await on 1", "launch on 1"));
  });
  setenv("BSP_CUDA_AWARE_MPI", rank() == 0 ? "0" : "1", 1);
  with_device(expect_copies);
  is_switched_on = false;
}

TEST_ON_RANKS(CudaDriver, LeavesMessagesInSharedMemoryForARankWithoutADevice) {
  setenv("BSP_CUDA_AWARE_MPI", "1", 1);
  with_device([](World& world, gpu::Device& device) {
    const bsp::Grid<2> grid(world, {8, 8192}, {.periodic = {true, false}, .ranks = {0, 1}});
    gpu::Field<double, 2> on_device(device, grid);
    bsp::Field<double, 2> on_host(grid);
    for (int round = 0; round < 3; ++round) {
      if (rank() % 2 == 0) {
        cuda().calls.clear();
        grid.fill_ghosts(on_device);
        EXPECT_THAT(cuda().calls, testing::Contains("copy on 2").Times(2));
        barrier();
      } else {
        bsp::Pending<void> ghosts = grid.start_fill_ghosts(on_host);
        barrier();
        ghosts.wait();
      }
    }
  });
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
