#include "gpu/fixture.hpp"

// A Field on the host is the reference for each gpu::Field.
namespace {

using namespace test;
using bsp::Index;
using bsp::World;
using ::testing::HasSubstr;
using DeviceGrid = OnDevice;
using Colour = std::array<std::uint8_t, 3>;

struct Shape {
  bsp::Point<3> size;
  bsp::GridOptions<3> options;
};

std::array<Shape, 5> test_shapes() {
  return {{
      {{9, 8, 7}, {}},
      {{9, 8, 7}, {.stencil = bsp::Stencil::box, .periodic = true}},
      {{5, 4, 6},
       {.ghosts = {3, 0, 7}, .stencil = bsp::Stencil::box, .periodic = {true, false, true}}},
      {{1, 1, 2}, {.periodic = true}},
      // Its faces are cut into eager pieces.
      {{8, 110, 100}, {.periodic = true, .ranks = {0, 1, 1}}},
  }};
}

/// A field on both sides, whose points all differ, the ghosts too.
template <class T>
struct TwinFields {
  TwinFields(gpu::Device& device, const bsp::Grid<3>& grid, int rank)
      : host(grid), on_device(device, grid) {
    for (int i = 0; T & value : host.values()) {
      const int number = (7 * i++) + rank;
      if constexpr (std::is_same_v<T, Colour>) {
        value = {std::uint8_t(number), std::uint8_t(number >> 8), std::uint8_t(rank)};
      } else {
        value = static_cast<T>(number);
      }
    }
    std::ranges::copy(host.values(), on_device.host_update().data());
  }

  [[nodiscard]] bool agree() const {
    return std::ranges::equal(host.values(),
                              std::span(on_device.host_read().data(), host.values().size()));
  }

  bsp::Field<T, 3> host;
  gpu::Field<T, 3> on_device;
};

TEST_ON_RANKS(DeviceGrid, FillsAndReducesTheSameGhostsAsTheHost) {
  with_device([](World& world, gpu::Device& device) {
    for (const auto& [size, options] : test_shapes()) {
      const bsp::Grid<3> grid(world, size, options);
      TwinFields<double> u(device, grid, world.rank());
      TwinFields<float> v(device, grid, world.rank());
      TwinFields<Colour> colours(device, grid, world.rank());
      for (int round = 0; round < 2; ++round) {
        grid.reduce_ghosts(u.host, DoubleAndAdd{});
        reduce_ghosts(grid, u.on_device);
        EXPECT_TRUE(u.agree()) << size[0];
        grid.fill_ghosts({v.host, u.host});
        grid.fill_ghosts({v.on_device, u.on_device});
        EXPECT_TRUE(u.agree() && v.agree()) << size[0];
      }
      grid.fill_ghosts({colours.host, u.host});
      grid.fill_ghosts({colours.on_device, u.on_device});
      EXPECT_TRUE(colours.agree() && u.agree()) << size[0];
    }
  });
}

TEST_ON_RANKS(DeviceGrid, TakesMoreFieldsThanOneKernelDoes) {
  with_device([](World& world, gpu::Device& device) {
    const bsp::Grid<1> line(world, 40, {.periodic = true});
    std::vector<gpu::Field<int, 1>> fields;
    for (int i = 0; i < 19; ++i) {
      const auto values = fields.emplace_back(device, line).host_update();
      line.owned().for_each([&](Index at) { values(at) = static_cast<int>((100 * at) + i); });
    }
    line.fill_ghosts(fields);
    const Index beyond = line.owned().end[0];
    for (int i = 0; i < 19; ++i)
      EXPECT_EQ(fields[i].host_read()(beyond), (100 * (beyond % 40)) + i);
  });
}

TEST_ON_RANKS(DeviceGrid, TradesWithRanksThatHaveNoGpu) {
  with_device([](World& world, gpu::Device& device) {
    for (const auto& [size, options] : test_shapes()) {
      const bsp::Grid<3> grid(world, size, options);
      TwinFields<double> u(device, grid, world.rank());
      bsp::Field<double, 3> expected = u.host;
      grid.fill_ghosts(expected);
      if (world.rank() % 3 != 1) {
        // The second goes another way to those that have a device too.
        for (int round = 0; round < 2; ++round) grid.fill_ghosts(u.on_device);
        u.host = expected;
        EXPECT_TRUE(u.agree());
      } else {
        for (int round = 0; round < 2; ++round) grid.fill_ghosts(u.host);
        EXPECT_TRUE(std::ranges::equal(u.host.values(), expected.values()));
      }
    }
  });
}

TEST_ON_RANKS(DeviceGrid, PacksWithOneKernelAndOneCopyEachWayBesideTheInterior) {
  const bsp::Ledger ledger = recorded([](World& world) {
    gpu::Device device = make_device(world);
    const bsp::Grid<3> grid(world, {30, 20, 10}, test_shapes()[1].options);
    TwinFields<double> u(device, grid, world.rank());
    gpu::Field<double, 3> next(device, grid);
    for (const char* label : {"first", "second"}) {
      bsp::Pending<void> ghosts = grid.start_fill_ghosts(u.on_device, label);
      add_neighbours(device, grid, false, u.on_device, next);
      ghosts.wait();
      add_neighbours(device, grid, true, u.on_device, next);
    }
    grid.fill_ghosts(u.host);
    const auto result = next.host_read();
    grid.owned().for_each([&](Index i, Index j, Index k) {
      EXPECT_EQ(result(i, j, k), 2 * (u.host(i - 1, j, k) + u.host(i, j, k + 1)));
    });
  });
  std::vector<std::string> expected{"boundary", "(pack)", "interior overlapped", "(unpack)"};
  if (size() > 1) expected.insert(expected.end(), {"(pack) message", "(unpack) message"});
  const auto step = std::ranges::find(ledger.supersteps, "second", &bsp::Superstep::label);
  ASSERT_NE(step, ledger.supersteps.end());
  ASSERT_FALSE(step->gpu.empty());
  std::vector<std::string> found;
  for (const bsp::GpuOperation& operation : step->gpu[0].operations) {
    found.push_back(operation.kernel + (operation.is_overlapped ? " overlapped" : "") +
                    (operation.is_message ? " message" : ""));
    EXPECT_EQ(operation.count, 1);
  }
  EXPECT_EQ(found, expected);
}

TEST_ON_RANKS(DeviceGrid, ShowsGhostsThatAreReadBeforeTheWait) {
  with_device(
      [](World& world, gpu::Device& device) {
        const bsp::Grid<2> grid(world, {40, 4}, {.periodic = true});
        gpu::Field<double, 2> field(device, grid);
        bsp::Pending<void> ghosts = grid.start_fill_ghosts(field);
        EXPECT_EQ(sum(device, field, grid.owned()), 0);
        EXPECT_THAT(sum(device, field, grid.ghosted()), testing::IsNan());
        ghosts.wait();
        EXPECT_EQ(sum(device, field, grid.ghosted()), 0);
      },
      emulated);
}

TEST_ON_RANKS(DeviceGrid, SendsBeforeAnyOtherWait) {
  with_device([](World& world, gpu::Device& device) {
    const bsp::Grid<3> grid(world, {9, 8, 7}, {.periodic = true});
    const bsp::Grid<3> other(world, {9, 8, 7}, {.periodic = true});
    TwinFields<double> u(device, grid, world.rank());
    const std::array<std::function<void()>, 2> waits{[&] { world.sync(); },
                                                     [&] { other.fill_ghosts(u.host); }};
    for (const auto& wait_for_others : waits) {
      bsp::Pending<void> ghosts = grid.start_fill_ghosts(u.on_device);
      if (world.rank() % 2 == 0) wait_for_others();
      while (!ghosts.test()) continue;
      ghosts.wait();
      if (world.rank() % 2 == 1) wait_for_others();
    }
    EXPECT_TRUE(u.agree());
  });
}

TEST_ON_RANKS(DeviceGrid, SendsBeforeAWaitInAnotherContext) {
  bsp::Environment environment = make_environment();
  bsp::Context first = environment.open();
  bsp::Context second = environment.open();
  {
    gpu::Device device = make_device(first.world());
    const bsp::Grid<3> grid(first.world(), {9, 8, 7}, {.periodic = true});
    TwinFields<double> u(device, grid, rank());
    grid.fill_ghosts(u.host);
    bsp::Pending<void> ghosts = grid.start_fill_ghosts(u.on_device);
    if (rank() % 2 == 0) second.world().sync();
    ghosts.wait();
    if (rank() % 2 == 1) second.world().sync();
    EXPECT_TRUE(u.agree());
  }
  second.close();
  first.close();
}

TEST_ON_RANKS(DeviceGrid, ReducesOverABoxAndRedistributes) {
  with_device([](World& world, gpu::Device& device) {
    const bsp::Grid<2> rows(world, {12, 10}, {.ranks = {0, 1}});
    const bsp::Grid<2> columns(world, {12, 10}, {.ranks = {1, 0}});
    gpu::Field<double, 2> from(device, rows);
    gpu::Field<double, 2> to(device, columns);
    const auto values = from.host_update();
    rows.owned().for_each(
        [&](Index i, Index j) { values(i, j) = static_cast<double>((10 * i) + j); });
    redistribute(world, from, to);
    EXPECT_EQ(bsp::all_reduce(world, sum(device, to, columns.owned()), std::plus<>()), 119 * 60);
  });
}

TEST_ON_RANKS(DeviceGrid, NamesItsMistakes) {
  const auto failure = [](auto mistake) {
    return own_failure_of([&](World& world) {
      gpu::Device device = make_device(world, emulated);
      const bsp::Grid<3> grid(world, {9, 8, 7}, {.periodic = true});
      TwinFields<double> u(device, grid, 0);
      mistake(grid, u);
    });
  };
  EXPECT_THAT(failure([](auto& grid, auto& u) { grid.fill_ghosts({u.host, u.on_device}); }),
              HasSubstr("a Field and a gpu::Field"));
  EXPECT_THAT(
      failure([](auto& grid, auto& u) { std::ignore = grid.start_fill_ghosts(u.on_device); }),
      HasSubstr("before its wait()"));
  EXPECT_THAT(failure([](auto& grid, auto& u) {
                const bsp::Pending<void> first = grid.start_fill_ghosts(u.on_device);
                grid.fill_ghosts(u.on_device);
              }),
              HasSubstr("a second exchange on the same Grid"));
  const auto outside = [](World& world, gpu::Device& device) {
    const bsp::Grid<2> grid(world, {40, 4}, {.ranks = {0, 1}});
    const gpu::Field<double, 2> field(device, grid);
    if (world.rank() == 0) std::ignore = sum(device, field, {{0, 5}, {1, 6}});
  };
  EXPECT_THAT(failure_with_device(outside, emulated),
              HasSubstr("it touched point (0, 5) of a field"));
}

}  // namespace
