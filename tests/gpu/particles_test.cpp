#include <numeric>
#include <random>

#include "gpu/fixture.hpp"

// Particles on the host are the reference for those on the device.
namespace {

using namespace test;
using bsp::World;
using ::testing::Each;
using ::testing::HasSubstr;
using DeviceParticles = OnDevice;
using Position = std::array<double, 2>;

std::array<bsp::Domain<2>, 4> test_domains() {
  return {{
      {.high = {10, 6}, .periodic = true, .ghost_width = 1},
      {.high = {10, 6}, .periodic = {true, false}, .ghost_width = 13},
      {.high = {10, 6}, .ghost_width = 0.5},
      {.high = {10, 6}, .periodic = true},
  }};
}

struct TwinSets {
  TwinSets(World& world, gpu::Device& card, const bsp::Domain<2>& domain, std::size_t count)
      : device(card),
        host(world, domain),
        mass(host, "mass"),
        flag(host, "flag"),
        particles(device, world, domain),
        device_mass(particles, "mass"),
        device_flag(particles, "flag") {
    std::mt19937 random(world.rank());
    std::uniform_real_distribution<double> anywhere(-3, 14);
    for (std::size_t i = 0; i < count; ++i) {
      const auto id = static_cast<std::int64_t>((count * world.rank()) + i);
      mass[host.add(id, {anywhere(random), anywhere(random)})] = static_cast<double>(id);
      flag[i] = static_cast<std::uint8_t>(id);
    }
    EXPECT_EQ(particles.add(count), 0);
    std::ranges::copy(host.ids().all(), particles.ids().host_overwrite().begin());
    std::ranges::copy(host.positions().all(), particles.positions().host_overwrite().begin());
    std::ranges::copy(mass.all(), device_mass.host_overwrite().begin());
    std::ranges::copy(flag.all(), device_flag.host_overwrite().begin());
  }

  /// Both then have their particles in order of id.
  void migrate() {
    host.migrate();
    particles.migrate();
    host.select(order_of(host.ids().all()));
    const std::vector<std::size_t> order = order_of(particles.ids().host_read());
    auto indices = gpu::Array<std::size_t>::local(device, order.size());
    std::ranges::copy(order, indices.host_overwrite().begin());
    particles.select(gpu::read(indices));
  }

  void move_by(double step) {
    for (Position& position : host.positions().owned())
      position = {position[0] + step, position[1] + step};
    move(device, particles, step);
  }

  [[nodiscard]] bool agree() const {
    return host.size() == particles.size() && host.ghost_count() == particles.ghost_count() &&
           std::ranges::equal(host.ids().all(), particles.ids().host_read()) &&
           std::ranges::equal(host.positions().all(), particles.positions().host_read()) &&
           std::ranges::equal(mass.all(), device_mass.host_read()) &&
           std::ranges::equal(flag.all(), device_flag.host_read());
  }

  static std::vector<std::size_t> order_of(std::span<const std::int64_t> ids) {
    std::vector<std::size_t> order(ids.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::size_t i) { return ids[i]; });
    return order;
  }

  gpu::Device& device;
  bsp::Particles<2> host;
  bsp::Property<double> mass;
  bsp::Property<std::uint8_t> flag;
  gpu::Particles<2> particles;
  gpu::Property<double> device_mass;
  gpu::Property<std::uint8_t> device_flag;
};

TEST_ON_RANKS(DeviceParticles, MigrateAndTradeGhostsAsOnTheHost) {
  with_device([](World& world, gpu::Device& device) {
    for (const bsp::Domain<2>& domain : test_domains()) {
      for (const std::size_t count : {0, 1, 150}) {
        TwinSets twins(world, device, domain, world.rank() == 1 ? 0 : count);
        for (int round = 0; round < 2; ++round) {
          twins.migrate();
          EXPECT_TRUE(twins.agree());
          twins.host.build_ghosts();
          twins.particles.build_ghosts();
          EXPECT_TRUE(twins.agree());
          twins.host.reduce_ghosts(twins.mass, DoubleAndAdd{});
          reduce_ghosts(twins.particles, twins.device_mass);
          EXPECT_TRUE(twins.agree());
          twins.move_by(1.7);
          twins.host.fill_ghosts({twins.mass, twins.host.positions()});
          twins.particles.fill_ghosts({twins.device_mass, twins.particles.positions()});
          EXPECT_TRUE(twins.agree()) << domain.ghost_width << " " << count;
        }
      }
    }
  });
}

TEST_ON_RANKS(DeviceParticles, CopyOnlyThoseThatLeave) {
  const bsp::Ledger ledger = recorded([](World& world) {
    gpu::Device device = make_device(world);
    TwinSets twins(world, device, test_domains()[0], 4000);
    twins.migrate();
    world.sync();
    const bsp::Phase phase = world.phase("moving");
    twins.move_by(0.001);
    twins.particles.migrate();
    world.sync();
  });
  double copied_bytes = 0;
  for (const bsp::Superstep& step : ledger.supersteps) {
    if (step.phase != "moving" || step.gpu.empty()) continue;
    for (const bsp::GpuOperation& operation : step.gpu[0].operations) {
      if (operation.kind != bsp::GpuOperation::Kind::kernel)
        copied_bytes += operation.count * operation.launch.bytes;
    }
  }
  EXPECT_GT(copied_bytes, 0);
  EXPECT_LT(copied_bytes, 4000);
}

TEST_ON_RANKS(DeviceParticles, LeaveRecomputedPropertiesBehindAndForgetDeadOnes) {
  with_device([](World& world, gpu::Device& device) {
    TwinSets twins(world, device, test_domains()[0], 50);
    gpu::Property<double> force(twins.particles, bsp::recomputed);
    if (world.rank() == 0) std::ignore = gpu::Property<int>(twins.particles, "passing");
    add(device, gpu::update(force), 1);
    twins.particles.migrate();
    twins.particles.build_ghosts();
    EXPECT_EQ(force.size(), twins.particles.size() + twins.particles.ghost_count());
    EXPECT_THAT(to_vector(force.host_read()), Each(0));
  });
}

TEST_ON_RANKS(DeviceParticles, NameTheirMistakes) {
  with_device([](World& world, gpu::Device& device) {
    TwinSets twins(world, device, test_domains()[0], 3);
    TwinSets others(world, device, test_domains()[0], 0);
    EXPECT_THROW(twins.particles.fill_ghosts(twins.device_mass), bsp::UsageError);
    EXPECT_THROW(gpu::Property<int>(twins.particles, "mass"), bsp::UsageError);
    auto indices = gpu::Array<std::size_t>::local(device, 1);
    indices.host_update()[0] = 3;
    EXPECT_THROW(twins.particles.select(gpu::read(indices)), bsp::UsageError);
    twins.migrate();
    twins.particles.build_ghosts();
    EXPECT_THROW(twins.particles.fill_ghosts(others.device_mass), bsp::UsageError);
    bsp::Pending<void> ghosts = twins.particles.start_fill_ghosts(twins.device_mass);
    EXPECT_THROW(twins.particles.add(1), bsp::UsageError);
    ghosts.wait();
  });
  const auto with_position = [](double x, bool migrates) {
    return failure_with_device([&](World& world, gpu::Device& device) {
      gpu::Particles<2> particles(device, world, test_domains()[0]);
      if (world.rank() == 0) {
        particles.add(1);
        particles.ids().host_update()[0] = 42;
        particles.positions().host_update()[0] = {x, 0};
      }
      migrates ? particles.migrate() : particles.build_ghosts();
    });
  };
  EXPECT_THAT(with_position(NAN, true),
              HasSubstr("id 42 is at (nan, 0), but migrate needs finite"));
  EXPECT_THAT(with_position(-1, false),
              HasSubstr("id 42 is at (-1, 0), outside this rank's block"));
}

}  // namespace
