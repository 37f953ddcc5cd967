#include <set>

#include "gpu/fixture.hpp"

namespace {

using namespace test;
using bsp::World;
using ::testing::ElementsAre;
using Resize = OnDevice;

TEST_ON_RANKS(Resize, KeepsTheElementsOfEitherSideAndZeroesNewOnes) {
  with_device([](World&, gpu::Device& device) {
    Values values = Values::local(device, 2);
    values.host_update()[1] = 7;
    values.resize(1);
    values.resize(3);
    values.host_update(0, 1)[0] = 5;
    values.resize(4);
    EXPECT_THAT(to_vector(values.host_read()), ElementsAre(5, 0, 0, 0));
    add(device, gpu::update(values), 1);
    values.host_update(3)[0] = 9;
    values.resize(6);
    EXPECT_EQ(sum(device, gpu::read(values)), 17);
    EXPECT_THAT(to_vector(values.host_read()), ElementsAre(6, 1, 1, 9, 0, 0));
    values.resize(2);
    values.resize(3);
    EXPECT_THAT(to_vector(values.host_read()), ElementsAre(6, 1, 0));
    values.resize(0);
    values.resize(1);
    EXPECT_EQ(sum(device, gpu::read(values)), 0);
  });
}

TEST_ON_RANKS(Resize, StaysOnTheDeviceAndMovesRarely) {
  const bsp::GpuCost counts = counts_of([](World&, gpu::Device& device) {
    Values values = Values::local(device, 1000);
    add(device, gpu::update(values), 1);
    std::set<const double*> places;
    for (std::size_t size = 1001; size <= 2000; ++size) {
      values.resize(size);
      device.submit({}, gpu::read(values),
                    [&](gpu::Stream, const double* data) { places.insert(data); });
    }
    EXPECT_LE(places.size(), 6);
    EXPECT_EQ(sum(device, gpu::read(values)), 1000);
  });
  EXPECT_EQ(counts.h2d_bytes + counts.d2h_bytes, 8);
}

TEST_ON_RANKS(Resize, IsSeenByTheOtherRanks) {
  with_device([](World& world, gpu::Device& device) {
    Values values(device, 1);
    count_up(device, gpu::overwrite(values), world.rank());
    values.put(world.next_rank(), 999, values.slice(0, 1));
    values.resize(1000);
    world.sync();
    EXPECT_EQ(values.host_read()[999], world.prev_rank());
  });
}

TEST_ON_RANKS(Resize, RefusesWhatWouldLoseOrInventElements) {
  with_device([](World& world, gpu::Device& device) {
    Values values(device, 4);
    values.get(world.next_rank(), 0, values.slice(2, 1));
    EXPECT_THROW(values.resize(100), bsp::UsageError);
    world.sync();
    const gpu::Slice<double> tail = values.slice(2, 2);
    values.resize(3);
    EXPECT_THROW(values.put(0, 0, tail), bsp::UsageError);
    EXPECT_THROW(values.resize(SIZE_MAX), bsp::UsageError);
  });
}

TEST_ON_RANKS(Resize, AndEveryArrayCountTowardsThePeakOfDeviceMemory) {
  const bsp::Ledger ledger = recorded([](World& world) {
    gpu::Device device = make_device(world);
    for (int round = 0; round < 3; ++round) {
      Values values = Values::local(device, 1000);
      add(device, gpu::update(values), 1);
      values.resize(8000);
    }
  });
  EXPECT_EQ(ledger.device_bytes, 8 * (1000 + 9000));
}

}  // namespace
