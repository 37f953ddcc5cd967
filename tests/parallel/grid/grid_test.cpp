#include <complex>
#include <random>

#include "support/parallel.hpp"

namespace {

using bsp::Index;
using bsp::World;
using testing::HasSubstr;
using Grids = test::Parallel;

constexpr double never_filled = -1;

/// A grid and its options, the same on all ranks for a seed.
template <std::size_t D>
struct RandomGrid {
  explicit RandomGrid(unsigned seed) {
    std::mt19937 random(seed);
    for (std::size_t axis = 0; axis < D; ++axis) {
      size[axis] = 1 + static_cast<Index>(random() % 9);
      options.ghosts[axis] = static_cast<Index>(random() % 4);
      options.periodic[axis] = random() % 2 == 0;
      options.ranks[axis] = axis > 0 && random() % 3 == 0 ? 1 : 0;
    }
    options.stencil = random() % 2 == 0 ? bsp::Stencil::star : bsp::Stencil::box;
  }

  /// The number of the owned point that an exchange copies to `point`, for a rank with that block.
  [[nodiscard]] double source_of(const bsp::Point<D>& point, const bsp::Box<D>& owned) const {
    Index number = 0;
    int outside = 0;
    for (std::size_t axis = 0; axis < D; ++axis) {
      const Index wrapped = (point[axis] + (4 * size[axis])) % size[axis];
      if (wrapped != point[axis] && !options.periodic[axis]) return never_filled;
      outside += point[axis] < owned.first[axis] || point[axis] >= owned.end[axis] ? 1 : 0;
      number = (number * size[axis]) + wrapped;
    }
    return outside > 1 && options.stencil == bsp::Stencil::star ? never_filled
                                                                : static_cast<double>(number);
  }

  bsp::Point<D> size{};
  bsp::GridOptions<D> options;
};

template <std::size_t D>
void expect_right_ghosts(World& world, unsigned seed) {
  const RandomGrid<D> chosen(seed);
  const bsp::Grid<D> grid(world, chosen.size, chosen.options);
  bsp::Field<double, D> u(grid, never_filled);
  bsp::Field<std::array<std::int16_t, 3>, D> v(grid, {-1, 0, 0});
  grid.owned().for_each([&](auto... at) {
    u(at...) = chosen.source_of({at...}, grid.owned());
    v(at...)[0] = static_cast<std::int16_t>(u(at...));
  });
  grid.fill_ghosts({u, v});
  int wrong = 0;
  grid.ghosted().for_each([&](auto... at) {
    const double expected = chosen.source_of({at...}, grid.owned());
    wrong += u.at(at...) == expected && v.at(at...)[0] == expected ? 0 : 1;
  });
  EXPECT_EQ(wrong, 0) << D << " dimensions, seed " << seed;

  // Each point gets 1 from each of its ghosts, on whichever rank.
  bsp::Field<int, D> copies(grid, 1);
  grid.reduce_ghosts(copies);
  std::vector<int> expected(bsp::Box<D>{{}, chosen.size}.size());
  for (int rank = 0; rank < world.size(); ++rank) {
    grid.ghosted(rank).for_each([&](auto... at) {
      const double source = chosen.source_of({at...}, grid.owned(rank));
      if (source != never_filled) ++expected[static_cast<std::size_t>(source)];
    });
  }
  grid.owned().for_each([&](auto... at) {
    wrong += copies(at...) == expected[static_cast<std::size_t>(u(at...))] ? 0 : 1;
    wrong += grid.owner({at...}) == world.rank() ? 0 : 1;
  });
  EXPECT_EQ(wrong, 0) << D << " dimensions, seed " << seed;
}

TEST_ON_RANKS(Grids, TradeTheRightGhostsForAnyShapeWidthAndStencil) {
  on_all_ranks([](World& world) {
    for (unsigned seed = 0; seed < 12; ++seed) {
      expect_right_ghosts<1>(world, seed);
      expect_right_ghosts<2>(world, seed);
      expect_right_ghosts<3>(world, seed);
    }
  });
}

TEST_ON_RANKS(Grids, SplitABlockIntoAnInteriorThatNeedsNoGhostAndTheRest) {
  on_all_ranks([](World& world) {
    for (unsigned seed = 0; seed < 8; ++seed) {
      const RandomGrid<2> chosen(seed);
      const bsp::Grid<2> grid(world, chosen.size, chosen.options);
      bsp::Field<int, 2> visits(grid);
      for (const bsp::Box<2>& box : grid.boundary())
        box.for_each([&](Index i, Index j) { ++visits.at(i, j); });
      const Index down = chosen.options.ghosts[0];
      const Index across = chosen.options.ghosts[1];
      grid.owned().for_each([&](Index i, Index j) {
        bool needs_ghost = false;
        bsp::Box<2>{{i - down, j - across}, {i + down + 1, j + across + 1}}.for_each(
            [&](Index k, Index l) {
              needs_ghost |= !grid.owned().contains({k, l}) &&
                             chosen.source_of({k, l}, grid.owned()) != never_filled;
            });
        EXPECT_EQ(visits(i, j), needs_ghost ? 1 : 0) << seed;
        EXPECT_EQ(grid.interior().contains({i, j}), !needs_ghost) << seed;
      });
    }
  });
}

TEST_ON_RANKS(Grids, SendAllFieldsInOneMessageToEachNeighbour) {
  if (size() < 3) return;
  const bsp::Ledger ledger = recorded([](World& world) {
    const bsp::Grid<3> grid(world, {4 * world.size(), 50, 60}, {.ghosts = 2, .ranks = {0, 1, 1}});
    std::vector fields(3, bsp::Field<double, 3>(grid, world.rank()));
    grid.fill_ghosts(fields, "faces");
    if (world.rank() == 0) {
      EXPECT_EQ(fields[2](5, 49, 59), 1);
    }
  });
  const auto faces = std::ranges::find(ledger.supersteps, "faces", &bsp::Superstep::label);
  ASSERT_NE(faces, ledger.supersteps.end());
  EXPECT_EQ(faces->h, 2 * 3 * 2 * 50 * 60);
  EXPECT_EQ(faces->requests, 0);
  EXPECT_TRUE(faces->is_among_neighbours);
}

TEST_ON_RANKS(Grids, CutTheLongAxes) {
  on_all_ranks([](World& world) {
    const int p = world.size();
    EXPECT_EQ(bsp::Grid<3>(world, {4, 4000, 4}).ranks(), (std::array{1, p, 1}));
    EXPECT_EQ(test::to_vector(bsp::Grid<3>(world, 60).ranks()), bsp::balanced_grid(p, 3));
    EXPECT_EQ(bsp::Grid<2>(world, {4000, 40}, {.ranks = {1, 0}}).ranks(), (std::array{1, p}));
  });
}

TEST_ON_RANKS(Grids, RedistributeBetweenSlabsPencilsAndBlocks) {
  on_all_ranks([](World& world) {
    using Wave = bsp::Field<std::complex<double>, 3>;
    // The larger one takes several chunks, which end inside rows.
    for (const bsp::Point<3> size : {bsp::Point<3>{3, 5, 2}, {37, 29, 43}}) {
      const auto value = [](Index i, Index j, Index k) {
        return std::complex(static_cast<double>((100 * i) + j), static_cast<double>(k));
      };
      const bsp::Grid<3> blocks(world, size);
      Wave wave(blocks);
      blocks.owned().for_each([&](auto... at) { wave(at...) = value(at...); });
      for (const std::array<int, 3> ranks :
           {std::array{0, 1, 1}, {1, 0, 0}, {0, 1, 0}, {1, 1, 0}, {0, 0, 0}}) {
        const bsp::Grid<3> next(world, size, {.ghosts = ranks[0] + 2 * ranks[2], .ranks = ranks});
        Wave moved(next, -1);
        bsp::redistribute(world, wave, moved);
        int wrong = 0;
        next.ghosted().for_each([&](auto... at) {
          wrong += moved(at...) == (next.owned().contains({at...}) ? value(at...) : -1) ? 0 : 1;
        });
        EXPECT_EQ(wrong, 0);
        wave = moved;
      }
    }
  });
}

TEST_ON_RANKS(Grids, NameTheirMistakes) {
  const auto refusal = [](auto make) { return own_failure_of([&](World& world) { make(world); }); };
  EXPECT_THAT(refusal([](World& world) { bsp::Grid<2>(world, {4, 0}); }),
              HasSubstr("a Grid of 4 x 0 points with ghosts (1, 1) is refused: each axis needs"));
  EXPECT_THAT(refusal([](World& world) { bsp::Grid<1>(world, 4, {.ghosts = -1}); }),
              HasSubstr("a ghost layer is at least 0 wide"));
  EXPECT_THAT(refusal([](World& world) { bsp::Grid<3>(world, 1 << 30); }),
              HasSubstr("the most is 2^62 points"));
  EXPECT_THAT(refusal([](World& world) { bsp::Grid<2>(world, 9, {.ranks = {13, 0}}); }),
              HasSubstr(".ranks = {13, 0} does not fit"));
  EXPECT_THAT(refusal([](World& world) {
                bsp::Field<int, 1> u(bsp::Grid<1>(world, 50));
                bsp::Grid<1>(world, 60).fill_ghosts(u);
              }),
              HasSubstr("was given a Field of a Grid of 50 points"));
  EXPECT_THAT(refusal([](World& world) {
                bsp::Field<int, 1> u(bsp::Grid<1>(world, 50));
                bsp::Field<int, 1> v(bsp::Grid<1>(world, 60));
                bsp::redistribute(world, u, v);
              }),
              HasSubstr("redistribute from a Grid of 50 points to one of 60 points"));
  EXPECT_THAT(refusal([](World& world) { bsp::Field<int, 1>(bsp::Grid<1>(world, 50)).at(52) = 1; }),
              HasSubstr("the point (52), but rank"));
  EXPECT_THAT(refusal([](World& world) {
                const bsp::Grid<1> grid(world, 50);
                bsp::Field<int, 1> u(grid);
                const bsp::Pending<void> first = grid.start_fill_ghosts(u);
                grid.fill_ghosts(u);
              }),
              HasSubstr("a second exchange on the same Grid"));
  if (size() == 1) return;
  EXPECT_THAT(refusal([](World& world) { bsp::Grid<1>(world, 50 + world.rank()); }),
              HasSubstr("a Grid of 50 points"));
}

TEST_ON_RANKS(Grids, UnderCheckNameWritesDuringAnExchange) {
  const auto writing = [](Index offset) {
    return own_failure_of(
        [&](World& world) {
          const bsp::Grid<1> grid(world, 50, {.periodic = true});
          bsp::Field<double, 1> u(grid);
          bsp::Pending<void> ghosts = grid.start_fill_ghosts(u);
          u(grid.owned().first[0] + offset) = 1;
          ghosts.wait();
        },
        true);
  };
  EXPECT_THAT(writing(0), HasSubstr("elements that a Grid sends were written"));
  EXPECT_THAT(writing(-1), HasSubstr(") of a Grid was written between its start and its wait"));
}

}  // namespace
