#include <complex>
#include <filesystem>
#include <fstream>
#include <numeric>

#include <bsp/checkpoint/checkpoint.hpp>

#include "support/command.hpp"
#include "support/parallel.hpp"

namespace {

using bsp::Index;
using bsp::World;
using testing::AllOf;
using testing::HasSubstr;

class Checkpoints : public test::Parallel {
 protected:
  void SetUp() override {
    if (!test::has_hdf5()) test::skip_for_lack_of("HDF5");
  }
};

struct Thermostat {
  char kind;
  double target;
};

/// One of each kind of state. Its values are those of tests/fixtures/version-1/checkpoint.h5, and
/// do not depend on the number of ranks.
struct EveryKind {
  EveryKind(World& world, const std::string& path, Index side = 5)
      : grid(world, {side, side + 2, 3}, {.ghosts = 2}),
        wave(grid),
        sums(world, bsp::Distribution::block_cyclic(11, world.size(), 2)),
        tiles(bsp::Distribution::product(
            {bsp::Distribution::block(3, 1), bsp::Distribution::cyclic(4, world.size())})),
        flags(tiles.local_size(world.rank())),
        dust(world, {.high = {4, 2}, .periodic = true}),
        charge(dust, "charge"),
        force(dust, bsp::recomputed),
        checkpoint(world, path) {
    checkpoint.require("dt", 0.25);
    checkpoint.require("scheme", "upwind");
    checkpoint.add("step", step);
    checkpoint.add("thermostat", thermostat);
    checkpoint.add("history", history);
    checkpoint.add("title", title);
    checkpoint.add("wave", wave);
    checkpoint.add("sums", sums);
    checkpoint.add("flags", flags, tiles);
    checkpoint.add("dust", dust);
  }

  static std::complex<float> wave_at(Index i, Index j, Index k) {
    return {static_cast<float>((1000 * i) + j), static_cast<float>(k)};
  }
  static std::array<double, 2> position_of(std::int64_t id) {
    return {0.25 * static_cast<double>((id + 16) % 16), 0.5};
  }
  static constexpr auto ids = std::to_array<std::int64_t>({40, -3, 7, 1'000'000'000'001, 8, 9});

  void fill(World& world) {
    step = 17;
    thermostat.kind = 'b';
    thermostat.target = 1.5;
    history = {{1, 2}, {3, 4}, {5, 6}};
    title = "a <test>";
    grid.owned().for_each([&](auto... at) { wave(at...) = wave_at(at...); });
    for (std::size_t i = 0; i < sums.local().size(); ++i)
      sums.local()[i] = 0.5 * static_cast<double>(sums.global(i));
    for (std::size_t i = 0; i < flags.size(); ++i)
      flags[i] = static_cast<std::uint8_t>(tiles.global(world.rank(), i));
    for (std::size_t i = world.rank(); i < ids.size(); i += world.size())
      charge[dust.add(ids[i], position_of(ids[i]))] = static_cast<std::int16_t>(ids[i] % 100);
  }

  void expect_filled(World& world) const {
    EXPECT_EQ(step, 17);
    EXPECT_EQ(std::pair(thermostat.kind, thermostat.target), std::pair('b', 1.5));
    EXPECT_EQ(history, (decltype(history){{1, 2}, {3, 4}, {5, 6}}));
    EXPECT_EQ(title, "a <test>");
    int wrong = 0;
    grid.ghosted().for_each([&](auto... at) {
      wrong += wave(at...) == (grid.owned().contains({at...}) ? wave_at(at...) : 0) ? 0 : 1;
    });
    EXPECT_EQ(wrong, 0);
    for (std::size_t i = 0; i < sums.local().size(); ++i)
      EXPECT_EQ(2 * sums.local()[i], sums.global(i));
    for (std::size_t i = 0; i < flags.size(); ++i)
      EXPECT_EQ(flags[i], tiles.global(world.rank(), i));
    for (std::size_t i = 0; i < dust.size(); ++i) {
      EXPECT_EQ(dust.positions()[i], position_of(dust.ids()[i]));
      EXPECT_EQ(dust.owner(dust.positions()[i]), world.rank());
      EXPECT_EQ(charge[i], dust.ids()[i] % 100);
    }
    EXPECT_THAT(bsp::all_gather(world, dust.ids().owned()).to_vector(),
                testing::UnorderedElementsAreArray(ids));
  }

  int step = 0;
  Thermostat thermostat{};
  std::vector<std::array<float, 2>> history;
  std::string title;
  bsp::Grid<3> grid;
  bsp::Field<std::complex<float>, 3> wave;
  bsp::DistributedArray<double> sums;
  bsp::Distribution tiles;
  std::vector<std::uint8_t> flags;
  bsp::Particles<2> dust;
  bsp::Property<std::int16_t> charge;
  bsp::Property<double> force;
  bsp::Checkpoint checkpoint;
};

/// The message of the FileError that `step` throws on this rank. The World must work afterwards.
std::string file_error_of(World& world, bsp::FunctionRef<void()> step) {
  std::string message;
  try {
    step();
  } catch (const bsp::FileError& error) {
    message = error.what();
  }
  EXPECT_EQ(bsp::broadcast(world, std::string(message)), message);
  return message;
}

TEST_ON_RANKS(Checkpoints, OfVersion1OpenOnAnyNumberOfRanks) {
  on_all_ranks([](World& world) {
    EveryKind state(world, test::source_file("tests/fixtures/version-1/checkpoint.h5"));
    state.dust.add(5, {0, 0});
    EXPECT_TRUE(state.checkpoint.restore());
    state.expect_filled(world);
  });
}

TEST_ON_RANKS(Checkpoints, GoOnWithAnotherNumberOfRanks) {
  const std::string path = shared_path("state.h5");
  on_all_ranks([&](World& world) {
    const Index side = 60;
    EveryKind saved(world, path, side);
    EXPECT_FALSE(saved.checkpoint.restore());
    saved.fill(world);
    saved.checkpoint.save();
    World group = world.split(world.rank() < 2 ? 0 : 1);
    EveryKind restored(group, path, side);
    EXPECT_TRUE(restored.checkpoint.restore());
    restored.expect_filled(group);
  });
}

TEST_ON_RANKS(Checkpoints, OfFieldsAndParticlesHaveTheSameBytesFromAnyRanks) {
  const std::array paths{shared_path("all.h5"), shared_path("one.h5")};
  on_all_ranks([&](World& world) {
    const Index count = has_low_limits() ? 1000 : 20'000;
    const auto save = [&](World& ranks, const std::string& path, std::array<int, 2> cuts) {
      const bsp::Grid<2> grid(ranks, {count / 250, 1001}, {.ranks = cuts});
      bsp::Field<double, 2> u(grid, -1);
      grid.owned().for_each(
          [&](Index i, Index j) { u(i, j) = static_cast<double>((i * 1001) + j); });
      bsp::Particles<3> atoms(ranks, {});
      for (Index i = ranks.rank(); i < count; i += ranks.size())
        atoms.add(i * 7 % count, {0.5, static_cast<double>(i), 0.5});
      bsp::Checkpoint checkpoint(ranks, path);
      checkpoint.add("u", u);
      checkpoint.add("atoms", atoms);
      checkpoint.save();
    };
    save(world, paths[0], {1, 0});
    World alone = world.split(world.rank());
    if (world.rank() != 0) return;
    save(alone, paths[1], {1, 1});
    EXPECT_TRUE(test::read_file(paths[0]) == test::read_file(paths[1]));
  });
}

/// An empty range that tells when a Checkpoint looks at it.
struct WatchedList {
  [[nodiscard]] int* begin() const { return nullptr; }
  [[nodiscard]] int* end() const { return nullptr; }
  [[nodiscard]] std::size_t size() const {
    on_look();
    return 0;
  }

  std::function<void()> on_look = [] {};
};

TEST_ON_RANKS(Checkpoints, AreReadFromOneVersionThoughAnotherJobReplacesThem) {
  const std::array paths{shared_path("read.h5"), shared_path("next.h5")};
  on_all_ranks([&](World& world) {
    const bsp::Grid<2> grid(world, 30, {.ranks = {1, 0}});
    bsp::Field<int, 2> u(grid);
    WatchedList list;
    const auto checkpoint_at = [&](const std::string& path) {
      bsp::Checkpoint checkpoint(world, path);
      checkpoint.add("list", list, bsp::Distribution::block(0, world.size()));
      checkpoint.add("u", u);
      return checkpoint;
    };
    for (const int version : {0, 1}) {
      u = bsp::Field<int, 2>(grid, version);
      checkpoint_at(paths[version]).save();
    }
    // The first look at the list describes it, and the second precedes the reading of values.
    list.on_look = [&, looks = 0]() mutable {
      if (++looks == 2 && world.rank() == 0) std::filesystem::rename(paths[1], paths[0]);
    };
    EXPECT_TRUE(checkpoint_at(paths[0]).restore());
    EXPECT_FALSE(world.rank() == 0 && std::filesystem::exists(paths[1]));
    grid.owned().for_each([&](Index i, Index j) { EXPECT_EQ(u(i, j), 0); });
  });
}

TEST_ON_RANKS(Checkpoints, HoldPendingRequestsAndEmptyState) {
  const std::string path = shared_path("state.h5");
  on_all_ranks([&](World& world) {
    bsp::DistributedArray<int> counts(world, bsp::Distribution::block(1, world.size()));
    bsp::Particles<1> none(world, {});
    std::vector<double> nothing;
    bsp::Checkpoint checkpoint(world, path);
    checkpoint.add("counts", counts);
    checkpoint.add("none", none);
    checkpoint.add("nothing", nothing);
    counts.accumulate(0, 1);
    checkpoint.save();
    counts.accumulate(0, 100);
    none.add(1, {0.5});
    nothing = {1};
    EXPECT_TRUE(checkpoint.restore());
    EXPECT_EQ(none.size() + nothing.size(), 0);
    for (const int count : counts.local()) EXPECT_EQ(count, world.size());
  });
}

TEST_ON_RANKS(Checkpoints, ThatDoNotFitAreRefusedAndChangeNothing) {
  const std::string good =
      test::read_file(test::source_file("tests/fixtures/version-1/checkpoint.h5"));
  std::string flipped = good;
  flipped[good.find("a <test>")] = 'b';
  const std::vector<std::tuple<std::string, Index, std::string>> cases{
      {flipped, 5, "is damaged: the values of \"title\" do not fit their checksum"},
      {good.substr(0, good.size() - 1), 5, "is cut short"},
      {"", 5, "is empty"},
      {"step,u\n1,2\n", 5, "is no HDF5 file"},
      {good, 6, "its \"wave\" is 5 x 7 x 3 complex64, but this run's is 6 x 8 x 3 complex64"}};
  for (const auto& one : cases) {
    const std::string path = shared_file("bad.h5", std::get<0>(one));
    on_all_ranks([&](World& world) {
      const auto& [contents, side, cause] = one;
      EveryKind state(world, path, side);
      EXPECT_THAT(file_error_of(world, [&] { state.checkpoint.restore(); }),
                  AllOf(testing::StartsWith(path + ": "), HasSubstr(cause)));
      EXPECT_EQ(state.step, 0);
      EXPECT_THAT(file_error_of(world, [&] { state.checkpoint.save(); }), HasSubstr(cause));
      EXPECT_TRUE(test::read_file(path) == contents);
    });
  }
}

TEST_ON_RANKS(Checkpoints, OfAnotherProgramAreNamedAndNeverLoseData) {
  const std::string good =
      test::read_file(test::source_file("tests/fixtures/version-1/checkpoint.h5"));
  const std::string path = shared_file("other.h5", good);
  on_all_ranks([&](World& world) {
    const auto refusal = [&](auto add) {
      bsp::Checkpoint checkpoint(world, path);
      add(checkpoint);
      return file_error_of(world, [&] {
        checkpoint.restore();
        checkpoint.save();
      });
    };
    int step = 0;
    double real = 0;
    EXPECT_THAT(refusal([&](auto& checkpoint) { checkpoint.add("time", real); }),
                HasSubstr("is of another program: it has no \"time\", but \"dt\", "));
    EXPECT_THAT(refusal([&](auto& checkpoint) { checkpoint.add("step", real); }),
                HasSubstr("its \"step\" is one int32, but this run's is one float64"));
    EXPECT_THAT(refusal([&](auto& checkpoint) { checkpoint.require("dt", 0.5F); }),
                HasSubstr("its \"dt\" is 0.25, but this run's is 0.5"));
    EXPECT_THAT(refusal([&](auto& checkpoint) { checkpoint.require("scheme", "weno"); }),
                HasSubstr("its \"scheme\" is \"upwind\", but this run's is \"weno\""));
    EXPECT_THAT(refusal([&](auto& checkpoint) { checkpoint.add("step", step); }),
                HasSubstr("has \"dt\", which a save would lose"));
    EXPECT_EQ(step, 17);
    EXPECT_TRUE(test::read_file(path) == good);

    bsp::Checkpoint nowhere(world, path + ".d/state.h5");
    EXPECT_THAT(file_error_of(world, [&] { nowhere.restore(); }),
                HasSubstr("its folder does not exist"));
  });
}

TEST_ON_RANKS(Checkpoints, NameTheirMistakes) {
  const std::string path = shared_path("state.h5");
  const auto refusal = [&](auto use) {
    return own_failure_of([&](World& world) {
      bsp::Checkpoint checkpoint(world, path);
      std::vector<int> values{world.rank()};
      use(world, checkpoint, values);
      checkpoint.save();
    });
  };
  EXPECT_THAT(
      refusal([](World&, auto& checkpoint, auto& values) { checkpoint.add("a/b", values); }),
      HasSubstr("\"a/b\" cannot be a name in a checkpoint"));
  EXPECT_THAT(refusal([](World&, auto& checkpoint, auto& values) {
                checkpoint.add("x", values);
                checkpoint.require("x", 1);
              }),
              HasSubstr("\"x\" is added to a checkpoint twice"));
  EXPECT_THAT(refusal([](World& world, auto& checkpoint, auto& values) {
                checkpoint.add("x", values,
                               bsp::Distribution::block(2UL * world.size(), world.size()));
              }),
              HasSubstr("\"x\" has 1 elements, but its distribution gives this rank 2"));
  EXPECT_THAT(refusal([](World& world, auto& checkpoint, auto&) {
                bsp::Particles<1> dust(world, {});
                dust.add(3, {HUGE_VAL});
                checkpoint.add("dust", dust);
                checkpoint.save();
              }),
              HasSubstr("id 3 is at (inf), but a checkpoint needs finite positions"));
  if (size() > 1) {
    EXPECT_THAT(
        refusal([](World&, auto& checkpoint, auto& values) { checkpoint.add("x", values); }),
        HasSubstr("\"x\" differs from rank 0's"));
    EXPECT_THAT(refusal([](World& world, auto& checkpoint, auto&) {
                  checkpoint.require(world.rank() == 0 ? "x" : "y", 1);
                }),
                HasSubstr("a checkpoint of \"x\" (one int64)"));
  }
  EXPECT_FALSE(std::filesystem::exists(path));
}

TEST_ON_RANKS(Checkpoints, AreAPhaseOfTheLedgerWithTheirBytes) {
  const std::string path = shared_path("state.h5");
  const bsp::Ledger ledger = recorded([&](World& world) {
    bsp::Field<float, 1> u(bsp::Grid<1>(world, 1000 * world.size()));
    bsp::Checkpoint checkpoint(world, path);
    checkpoint.add("u", u);
    const bsp::Phase phase = world.phase("run");
    world.work(5000);
    checkpoint.save("state");
  });
  double bytes = 0;
  for (const bsp::Superstep& step : ledger.supersteps) {
    if (step.phase != "run/checkpoint") continue;
    bytes += step.bytes;
    EXPECT_EQ(step.w, 0);
  }
  EXPECT_EQ(bytes, 4000);
}

}  // namespace
