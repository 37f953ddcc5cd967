#include <cmath>
#include <numeric>

#include "gpu/fixture.hpp"

namespace {

using namespace test;
using bsp::World;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsNan;
using Launch = OnDevice;
using Emulation = OnDevice;

TEST_ON_RANKS(Launch, SeesTheHostsValuesAndTheHostSeesItsResults) {
  with_device([](World&, gpu::Device& device) {
    Values u(device, 5);
    Values v(device, 5);
    std::ranges::copy(std::array{1, 2, 4, 8, 16}, u.host_overwrite().begin());
    smooth(device, u, v);
    EXPECT_THAT(to_vector(v.host_read()), ElementsAre(0, 2.5, 5, 10, 0));
    v.host_update(1, 2)[1] = 7;
    add(device, gpu::update(v, 2), 1);
    EXPECT_THAT(to_vector(v.host_read()), ElementsAre(0, 2.5, 8, 11, 1));
  });
}

TEST_ON_RANKS(Launch, AddressesAFieldThroughItsView) {
  with_device([](World& world, gpu::Device& device) {
    const bsp::Grid<3> grid(world, {9, 8, 7}, {.periodic = true});
    bsp::Field<double, 3> u(grid);
    grid.owned().for_each([&](auto i, auto j, auto k) {
      u(i, j, k) = static_cast<double>((i * 100) + (j * 10) + k);
    });
    grid.fill_ghosts(u);
    Values now(device, u.values().size());
    Values next(device, u.values().size());
    std::ranges::copy(u.values(), now.host_overwrite().begin());
    add_neighbours(device, grid.owned(), grid.ghosted(), now, next);
    const bsp::FieldView result(next.host_read().data(), grid.ghosted());
    grid.owned().for_each([&](auto i, auto j, auto k) {
      EXPECT_EQ(result(i, j, k), u(i - 1, j, k) + u(i, j, k + 1));
    });
  });
}

TEST_ON_RANKS(Launch, CoversEveryItemOfAPlaneAndOfABox) {
  with_device([](World&, gpu::Device& device) {
    Values values(device, 37UL * 11 * 3);
    write_coordinates(device, values, {37, 33});
    for (int i = 0; const double value : values.host_read()) {
      const std::div_t place = std::div(i++, 37);
      EXPECT_EQ(value, place.rem + (1000 * place.quot));
    }
    write_coordinates(device, values, {37, 11, 3});
    for (int i = 0; const double value : values.host_read()) {
      const std::div_t place = std::div(i++, 37);
      const std::div_t row = std::div(place.quot, 11);
      EXPECT_EQ(value, place.rem + (1000 * row.rem) + (1'000'000 * row.quot));
    }
  });
}

TEST_ON_RANKS(Launch, CoversMoreRowsThanOneGridHas) {
  with_device([](World&, gpu::Device& device) {
    Values values(device, 600'000);
    write_coordinates(device, values, {1, 600'000});
    EXPECT_EQ(sum(device, gpu::read(values)), 1000 * (599'999 * 300'000.0));
  });
}

TEST_ON_RANKS(Launch, VisitsEachItemOfALargeRangeOnce) {
  with_device([](World& world, gpu::Device& device) {
    if (world.rank() != 0) return;
    // An odd number of rows leaves the last threads one each.
    for (const gpu::Extent<3> items : {gpu::Extent<3>(2001, 2099, 1), {129, 33, 987}}) {
      Values visits = Values::local(device, (items.x * items.y * items.z) + items.x);
      count_visits(device, visits, items);
      const std::span<const double> counts = visits.host_read();
      EXPECT_EQ(std::ranges::count(counts.first(counts.size() - items.x), 1),
                counts.size() - items.x);
      EXPECT_EQ(std::ranges::count(counts.last(items.x), 0), items.x);
    }
  });
}

TEST_ON_RANKS(Launch, CopiesLongRangesThatOverlapEarlierOnes) {
  with_device([](World& world, gpu::Device& device) {
    if (world.rank() != 0) return;
    constexpr std::size_t part = 140'001;
    Values values = Values::local(device, 12 * part);
    double total = 0;
    for (const auto& [first, count] :
         {std::pair(0, 1), {1, 1}, {5, 1}, {1, 10}, {11, 1}, {0, 12}}) {
      for (double& value : values.host_update(first * part, count * part)) value += 1;
      add(device, gpu::update(values), 1);
      total += (count + 12.0) * part;
    }
    EXPECT_EQ(sum(device, gpu::read(values)), total);
  });
}

TEST_ON_RANKS(Launch, ReducesAnyNumberOfItems) {
  with_device([](World&, gpu::Device& device) {
    for (const int n : {0, 1, 255, 256, 257, 70'000, 300'000}) {
      Values values(device, n);
      count_up(device, gpu::overwrite(values), 1);
      EXPECT_EQ(sum(device, gpu::read(values)), n * (n + 1.0) / 2) << n;
    }
    EXPECT_EQ(largest_coordinates(device, {9, 8, 7}), 6'007'008);
  });
}

TEST_ON_RANKS(Launch, ReducesToTheSameBitsAsTheEmulatedDevice) {
  with_device([](World& world, gpu::Device& device) {
    gpu::Device reference = make_device(world, emulated);
    const auto harmonic_sum = [](gpu::Device& on) {
      Values values(on, 400'000);
      for (double i = 0; double& value : values.host_overwrite()) value = 1 / ++i;
      return sum(on, gpu::read(values));
    };
    EXPECT_EQ(harmonic_sum(device), harmonic_sum(reference));
    EXPECT_NEAR(harmonic_sum(device), std::log(400'000) + std::numbers::egamma, 1e-5);
  });
}

TEST_ON_RANKS(Launch, CopiesOnlyWhatASideLacks) {
  const bsp::GpuCost counts = counts_of([](World& world, gpu::Device& device) {
    Values u(device, 1000);
    Values v(device, 1000);
    std::ranges::fill(u.host_overwrite(), 1);
    for (int step = 0; step < 3; ++step) {
      smooth(device, u, v);
      world.sync();
    }
    std::ranges::fill(v.host_overwrite(), 2);
    count_up(device, gpu::overwrite(v), 0);
    EXPECT_EQ(v.host_read(10, 5)[0], 10);
    EXPECT_EQ(v.host_read(10, 7)[6], 16);
    EXPECT_EQ(u.host_read()[0], 1);
  });
  EXPECT_EQ(counts.launches, 4);
  EXPECT_EQ(counts.flops, 6000);
  EXPECT_EQ(counts.h2d_bytes, 8000);
  EXPECT_EQ(counts.d2h_bytes, 7 * 8);
}

TEST_ON_RANKS(Launch, WrapsMemoryThatItsOwnerChangesUnseen) {
  with_device([](World& world, gpu::Device& device) {
    Values owner = Values::local(device, 4);
    double* pointer = nullptr;
    device.submit({}, gpu::update(owner), [&](gpu::Stream, double* data) { pointer = data; });
    Values wrapped(device, pointer, 4);
    EXPECT_EQ(wrapped.host_read()[3], 0);
    count_up(device, gpu::update(owner), 1);
    EXPECT_EQ(wrapped.host_read()[3], 4);
    wrapped.put(world.next_rank(), 0, 100.0);
    world.sync();
    EXPECT_EQ(sum(device, gpu::read(owner)), 109);
  });
}

TEST_ON_RANKS(Launch, NamesTheKernelThatRunsOutOfMemory) {
  const auto two_arrays = [](World& world, gpu::Device& device) {
    if (world.rank() != 0) return;
    const Values u(device, 1000);
    Values v(device, 1000);
    smooth(device, u, v);
  };
  EXPECT_THAT(
      failure_with_device(two_arrays, {.memory_bytes = 10'000}),
      AllOf(HasSubstr("out of device memory: for kernel 'smooth'"), HasSubstr("needs 8000 bytes")));
  EXPECT_THAT(failure_with_device(two_arrays, {.memory_bytes = 7000}),
              HasSubstr("but the device has 7000"));
}

TEST_ON_RANKS(Launch, RefusesRangesAndShapesThatCannotBe) {
  with_device([](World& world, gpu::Device& device) {
    Values u(device, 10);
    EXPECT_THROW(std::ignore = gpu::read(u, 8, 3), bsp::UsageError);
    EXPECT_THROW(std::ignore = u.host_read(2, SIZE_MAX), bsp::UsageError);
    EXPECT_THROW(std::ignore = u.slice(1, 4, 3), bsp::UsageError);
    EXPECT_THROW(std::ignore = u.slice(1, 2, 0), bsp::UsageError);
    EXPECT_THROW(std::ignore = u.select(std::array{3, -1}), bsp::UsageError);
    EXPECT_THROW(u.put(world.size(), 0, u.slice(0, 1)), bsp::UsageError);
    EXPECT_THROW(Values::local(device, 1).put(0, 0, 1.0), bsp::UsageError);
    EXPECT_THROW(poke(device, gpu::update(u), 0, {.block = {2048}}), bsp::UsageError);
    EXPECT_THROW(poke(device, gpu::update(u), 0, {.flops = -1}), bsp::UsageError);
    gpu::Device other = make_device(world);
    EXPECT_THROW(poke(other, gpu::update(u), 0), bsp::UsageError);
  });
}

TEST_ON_RANKS(Emulation, ShowsWhatOverwriteLeftUnwrittenAndAStaleView) {
  with_device(
      [](World&, gpu::Device& device) {
        Values u(device, 2);
        const std::span<const double> stale = u.host_read();
        poke(device, gpu::overwrite(u), 0);
        device.wait();
        EXPECT_THAT(stale[0], IsNan());
        EXPECT_THAT(to_vector(u.host_read()), ElementsAre(1, IsNan()));
        EXPECT_THAT(u.host_overwrite()[0], IsNan());
      },
      emulated);
}

TEST_ON_RANKS(Emulation, DefersWorkUntilAWait) {
  with_device(
      [](World&, gpu::Device& device) {
        std::array<double, 1> memory{};
        Values u(device, memory);
        poke(device, gpu::update(u), 0);
        EXPECT_EQ(memory[0], 0);
        device.wait();
        EXPECT_EQ(memory[0], 1);
      },
      emulated);
}

TEST_ON_RANKS(Emulation, NamesTheKernelThatLeavesItsView) {
  const auto faulty = [](World& world, gpu::Device& device) {
    Values u(device, 10);
    if (world.rank() == world.size() - 1) poke(device, gpu::update(u, 0, 5), 5);
    add(device, gpu::update(u), 1);
  };
  EXPECT_THAT(failure_with_device(faulty, emulated),
              HasSubstr("kernel 'poke' failed: it touched element 5 of a View of 5"));
}

}  // namespace
