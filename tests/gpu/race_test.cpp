#include "gpu/fixture.hpp"

namespace {

using namespace test;
using bsp::World;
using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::Lt;

class Race : public OnDevice {
 protected:
  /// The error of rank 0's `body` under BSP_CHECK.
  static std::string checked_failure(Body body) {
    return failure_of(
        [&](World& world) {
          gpu::Device device = make_device(world, emulated);
          if (world.rank() == 0) body(world, device);
        },
        true);
  }

  static void emulate(Body body, bool check = false) {
    make_environment("", check).spawn([&](World& world) {
      gpu::Device device = make_device(world, emulated);
      body(world, device);
    });
  }
};

void use_atomics(World& /*world*/, gpu::Device& device) {
  auto bins = gpu::Array<int>::local(device, 4);
  count_into(device, 100'000, bins, true);
  EXPECT_THAT(to_vector(bins.host_read()), Each(25'000));
  const AtomicResults results = use_all_atomics(device, 3000);
  EXPECT_EQ(results.sum, 3000 * 3001 / 2);
  EXPECT_EQ(results.least, -3000);
  EXPECT_EQ(results.most, 3000);
  EXPECT_EQ(results.replaced + results.last, 3000 * 3001 / 2);
  EXPECT_EQ(results.counted, 3000);
}

TEST_ON_RANKS(Race, AtomicsLoseNoUpdateAndAreNoRace) {
  with_device(use_atomics);
  emulate(use_atomics, true);
}

TEST_ON_RANKS(Race, MakesAHistogramWithoutAtomicsWrongByDefault) {
  emulate([](World&, gpu::Device& device) {
    for (const int count : {8, 100'000}) {
      auto bins = gpu::Array<int>::local(device, 4);
      count_into(device, count, bins, false);
      EXPECT_THAT(to_vector(bins.host_read()), Each(Lt(count / 4)));
    }
  });
}

TEST_ON_RANKS(Race, MakesAChainInEitherDirectionWrongByDefault) {
  emulate([](World&, gpu::Device& device) {
    for (const bool from_left : {true, false}) {
      Values values = Values::local(device, 5000);
      chain(device, values, from_left);
      EXPECT_LT(std::ranges::max(values.host_read()), 10);
    }
  });
}

TEST_ON_RANKS(Race, ThreadsThatWriteTheirOwnMembersAreRightByDefault) {
  emulate([](World&, gpu::Device& device) {
    auto pairs = gpu::Array<std::array<int, 2>>::local(device, 700);
    write_members(device, pairs);
    for (int i = 0; const std::array<int, 2> pair : pairs.host_read()) {
      EXPECT_EQ(pair, (std::array{i, i + 1}));
      i += 2;
    }
  });
}

TEST_ON_RANKS(Race, IsNamedWithItsKernelThreadsAndElement) {
  EXPECT_THAT(checked_failure([](World&, gpu::Device& device) {
                auto bins = gpu::Array<int>::local(device, 4);
                count_into(device, 100, bins, false);
              }),
              HasSubstr("kernel 'histogram' failed: BSP_CHECK: threads 0 and 4 both write element "
                        "0 of the array made at race_test.cpp:"));
  EXPECT_THAT(
      checked_failure([](World&, gpu::Device& device) {
        Values values = Values::local(device, 10);
        chain(device, values, false);
      }),
      AllOf(HasSubstr("thread 1 writes element 1 of"), HasSubstr("which thread 0 touches")));
}

TEST_ON_RANKS(Race, IsFoundThroughAViewThatOnlyReadsAndNamedByItsPoints) {
  const auto in_place = [](World& world) {
    World alone = world.split(world.rank());
    const bsp::Grid<2> grid(alone, {6, 7});
    gpu::Device device = make_device(world, emulated);
    gpu::Field<double, 2> field(device, grid);
    if (world.rank() == 0) smear(device, field, {{2, 3}, {4, 6}});
  };
  EXPECT_THAT(failure_of(in_place, true),
              ContainsRegex(R"(thread \(2, 3\) writes point \(2, 3\) of the field made at .* )"
                            R"(which thread \(2, 4\) touches)"));
}

}  // namespace
