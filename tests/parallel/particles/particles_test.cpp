#include <cmath>
#include <numeric>
#include <random>

#include "support/parallel.hpp"

namespace {

using bsp::World;
using testing::HasSubstr;
using Migration = test::Parallel;
using ParticleGhosts = test::Parallel;

template <std::size_t D>
using Position = std::array<double, D>;

/// The same on all ranks. Quarters add up exactly, and many lie on the edges of blocks.
template <std::size_t D>
std::vector<Position<D>> scattered_positions(std::size_t count) {
  std::mt19937 random(count);
  std::vector<Position<D>> positions(count);
  for (Position<D>& position : positions) {
    for (double& x : position) x = -2 + (0.25 * static_cast<double>(random() % 24));
  }
  return positions;
}

template <std::size_t D>
using Sighting = std::pair<std::int64_t, Position<D>>;

/// All images of all particles from `low` up to and including `high`, by trying each.
template <std::size_t D>
std::vector<Sighting<D>> images_between(const bsp::Domain<D>& domain,
                                        const std::vector<Position<D>>& positions, Position<D> low,
                                        Position<D> high) {
  bsp::Box<D> turns;
  for (std::size_t axis = 0; axis < D; ++axis) {
    turns.first[axis] = domain.periodic[axis] ? -2 : 0;
    turns.end[axis] = 1 - turns.first[axis];
  }
  std::vector<Sighting<D>> found;
  for (std::size_t id = 0; id < positions.size(); ++id) {
    turns.for_each([&](auto... turn) {
      Position<D> image{static_cast<double>(6 * turn)...};
      bool is_near = true;
      for (std::size_t axis = 0; axis < D; ++axis) {
        image[axis] += positions[id][axis];
        is_near = is_near && image[axis] >= low[axis] && image[axis] <= high[axis];
      }
      if (is_near) found.emplace_back(id, image);
    });
  }
  std::ranges::sort(found);
  return found;
}

template <std::size_t D>
void expect_all_images(World& world, bsp::PerAxis<bool, D> periodic, double width) {
  const bsp::Domain<D> domain{.low = -2, .high = 4, .periodic = periodic, .ghost_width = width};
  bsp::Particles<D> particles(world, domain);
  const bsp::Property<std::int16_t> twice(particles, "twice");
  const bsp::Property<std::array<int, 2>> copies(particles, bsp::recomputed);
  const auto positions = scattered_positions<D>(60);
  for (std::size_t id = world.rank(); id < positions.size(); id += world.size())
    twice[particles.add(static_cast<int>(id), positions[id])] = static_cast<std::int16_t>(2 * id);
  particles.migrate();
  particles.build_ghosts();

  Position<D> low = particles.low();
  Position<D> high = particles.high();
  for (double& x : low) x -= width;
  for (double& x : high) x += width;
  std::vector<Sighting<D>> seen;
  std::vector<int> sightings(positions.size());
  for (std::size_t i = 0; i < particles.size() + particles.ghost_count(); ++i) {
    seen.emplace_back(particles.ids()[i], particles.positions()[i]);
    ++sightings[particles.ids()[i]];
    EXPECT_EQ(twice[i], 2 * particles.ids()[i]);
    copies[i] = {1, 2};
  }
  const std::vector<Sighting<D>> in_order = seen;
  std::ranges::sort(seen);
  EXPECT_EQ(seen, images_between(domain, positions, low, high)) << D << ' ' << width;

  particles.reduce_ghosts(copies);
  bsp::all_reduce(world, sightings, std::plus<>());
  for (std::size_t i = 0; i < particles.size(); ++i) {
    const int count = sightings[particles.ids()[i]];
    EXPECT_EQ(copies[i], (std::array{count, 2 * count}));
    particles.positions()[i][0] += 100;
    twice[i] = static_cast<std::int16_t>(-twice[i]);
  }

  particles.fill_ghosts({twice, particles.positions()});
  for (Position<D>& position : particles.positions().owned()) position[0] += 1;
  particles.fill_ghosts(particles.positions());
  for (std::size_t i = 0; i < in_order.size(); ++i) {
    Position<D> moved = in_order[i].second;
    moved[0] += 101;
    EXPECT_EQ(particles.positions()[i], moved);
    EXPECT_EQ(twice[i], -2 * in_order[i].first);
  }
}

TEST_ON_RANKS(ParticleGhosts, AreAllNearImagesAndFollowTheirOwners) {
  on_all_ranks([](World& world) {
    // The last is wider than the box.
    for (const double width : {0.3001, 2.1001, 7.1001}) {
      expect_all_images<1>(world, true, width);
      expect_all_images<2>(world, {false, true}, width);
      expect_all_images<3>(world, true, width);
      expect_all_images<3>(world, false, width);
    }
  });
}

TEST_ON_RANKS(Migration, WrapsPeriodicAxesAndLosesNothingBeyondBoundedOnes) {
  on_all_ranks([](World& world) {
    bsp::Particles<2> particles(world, {.high = {10, 10}, .periodic = {true, false}});
    const bsp::Property<int> stale(particles, bsp::recomputed);
    const std::vector<Position<2>> given{{-1e-20, 5}, {10, -3e9}, {1002.5, 10}, {-37.5, 1e300}};
    const std::vector<Position<2>> wrapped{{0, 5}, {0, -3e9}, {2.5, 10}, {2.5, 1e300}};
    for (int id = 0; id < 4 && world.rank() == world.size() - 1; ++id)
      stale[particles.add(id, given[id])] = 1;
    particles.migrate();
    for (std::size_t i = 0; i < particles.size(); ++i) {
      EXPECT_EQ(particles.positions()[i], wrapped[particles.ids()[i]]);
      EXPECT_EQ(particles.owner(given[particles.ids()[i]]), world.rank());
      EXPECT_EQ(stale[i], 0);
    }
    EXPECT_THAT(bsp::all_gather(world, particles.ids().owned()).to_vector(),
                testing::UnorderedElementsAre(0, 1, 2, 3));
  });
}

TEST_ON_RANKS(Migration, SelectSortsAndRemovesWithAllProperties) {
  on_all_ranks([](World& world) {
    bsp::Particles<1> particles(world, {});
    const bsp::Property<char> letter(particles, "letter");
    for (int id = 0; id < 4; ++id) letter[particles.add(id, {0.1 * id})] = "abcd"[id];
    particles.select(std::vector{3, 0, 2});
    EXPECT_THAT(test::to_vector(particles.ids().all()), testing::ElementsAre(3, 0, 2));
    EXPECT_THAT(test::to_vector(letter.all()), testing::ElementsAre('d', 'a', 'c'));
    EXPECT_THROW(particles.select(std::vector{3}), bsp::UsageError);
    EXPECT_EQ(particles.size(), 3);
  });
}

TEST_ON_RANKS(Migration, KeepsParticlesWithTheOwnerOfTheirCellInAGrid) {
  on_all_ranks([](World& world) {
    const bsp::Grid<2> grid(world, {40, 13}, {.periodic = {true, false}});
    bsp::Particles<2> particles(world, grid, {.high = grid.size(), .ghost_width = 1});
    bsp::Box<2>{{-40, 0}, {0, world.rank() == 0 ? 13 : 0}}.for_each([&](auto i, auto j) {
      particles.add((i * 13) + j, {static_cast<double>(i) + 0.5, static_cast<double>(j) + 0.5});
    });
    particles.migrate();
    particles.build_ghosts();
    bsp::Field<int, 2> counts(grid);
    for (const Position<2>& x : particles.positions().all())
      ++counts.at(static_cast<int>(std::floor(x[0])), static_cast<int>(x[1]));
    EXPECT_EQ(particles.size(), grid.owned().size());
    grid.ghosted().for_each(
        [&](auto i, auto j) { EXPECT_EQ(counts(i, j), j >= 0 && j < 13 ? 1 : 0); });
  });
}

TEST_ON_RANKS(Migration, ANewParticleMayTakeTheValueOfAnOldOne) {
  on_all_ranks([](World& world) {
    bsp::Particles<1> particles(world, {});
    const bsp::Property<Position<3>> velocity(particles, "velocity");
    velocity[particles.add(0, {0.5})] = {1, 2, 3};
    for (int id = 1; id < 100; ++id)
      velocity[particles.add(id, particles.positions()[0])] = velocity[0];
    EXPECT_THAT(test::to_vector(velocity.all()), testing::Each(Position<3>{1, 2, 3}));
  });
}

TEST_ON_RANKS(Migration, OfAnyItemsKeepsTheirOrder) {
  on_all_ranks([](World& world) {
    const int p = world.size();
    // The second takes several chunks.
    for (const int each : {5, 40'000}) {
      std::vector<std::int64_t> items(each);
      std::iota(items.begin(), items.end(), std::int64_t{each} * world.rank());
      const auto owner_of = [p](std::int64_t item) { return item / 3 % p; };
      bsp::migrate(world, items, owner_of);
      std::vector<std::int64_t> expected;
      for (std::int64_t item = 0; item < std::int64_t{each} * p; ++item) {
        if (owner_of(item) == world.rank()) expected.push_back(item);
      }
      std::ranges::stable_partition(expected,
                                    [&](std::int64_t item) { return item / each == world.rank(); });
      EXPECT_TRUE(items == expected) << each;
    }
  });
}

TEST_ON_RANKS(Migration, NamesItsMistakes) {
  const auto refusal = [](auto use) {
    return own_failure_of([&](World& world) {
      bsp::Particles<2> particles(world, {.periodic = true, .ghost_width = 0.1});
      use(world, particles);
    });
  };
  using Plane = bsp::Particles<2>;
  EXPECT_THAT(refusal([](World&, Plane& particles) {
                particles.add(7, {0.5, std::nan("")});
                particles.migrate();
              }),
              HasSubstr("the particle with id 7 is at (0.5, nan), but migrate needs finite"));
  EXPECT_THAT(refusal([](World&, Plane& particles) {
                particles.add(7, {0.5, 1.5});
                particles.build_ghosts();
              }),
              HasSubstr("outside this rank's block; call migrate before build_ghosts"));
  EXPECT_THAT(refusal([](World&, Plane& particles) {
                particles.build_ghosts();
                particles.migrate();
                particles.fill_ghosts(particles.positions());
              }),
              HasSubstr("have no ghosts to exchange; call build_ghosts"));
  EXPECT_THAT(refusal([](World&, Plane& particles) {
                particles.build_ghosts();
                const bsp::Pending<void> open = particles.start_fill_ghosts(particles.positions());
                particles.add(1, {0, 0});
              }),
              HasSubstr("add comes between the start and the wait"));
  EXPECT_THAT(refusal([](World&, Plane& particles) { bsp::Property<int>(particles, "position"); }),
              HasSubstr("\"position\" is taken"));
  EXPECT_THAT(refusal([](World& world, Plane&) { Plane(world, {.high = {1, 0}}); }),
              HasSubstr("each axis needs a finite length above 0"));
  EXPECT_THAT(refusal([](World& world, Plane&) {
                std::vector<int> items{4};
                bsp::migrate(world, items, [](int) { return -1; });
              }),
              HasSubstr("migrate sends item 0 to rank -1"));
  if (size() == 1) return;
  EXPECT_THAT(refusal([](World& world, Plane& particles) {
                const bsp::Property<int> charge(particles, world.rank() == 0 ? "charge" : "mass");
                particles.migrate();
              }),
              HasSubstr("\"charge\" (int)"));
}

}  // namespace
