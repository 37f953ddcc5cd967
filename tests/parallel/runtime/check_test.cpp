#include "support/parallel.hpp"

namespace {

using bsp::World;
using testing::ContainsRegex;
using testing::HasSubstr;

class Check : public test::Parallel {
 protected:
  using Requests = std::function<void(World&, bsp::Array<int>&, std::vector<int>&)>;

  static std::string complaint(const Requests& requests) {
    return failure_of(
        [&](World& world) {
          bsp::Array<int> array(world, 100);
          std::vector<int> values(4);
          requests(world, array, values);
          world.sync();
        },
        true);
  }
};

TEST_ON_RANKS(Check, FindsPutsOfTwoRanksThatOverlap) {
  if (size() == 1) return;
  EXPECT_THAT(complaint([](World& world, auto& array, auto& values) {
                if (world.rank() < 2) array.put(0, 10 + (3 * world.rank()), values);
              }),
              ContainsRegex("rank 1, .*its put overlaps rank 0's put at element 13 of the array"));
  EXPECT_THAT(complaint([](World& world, auto& array, auto& values) {
                if (world.rank() == 1) array.put(0, 1, values);
                if (world.rank() == 0) array.accumulate(0, 0, std::vector<int>(50));
                if (world.rank() == 1) array.accumulate(0, 0, std::vector<int>(60));
              }),
              HasSubstr("its put overlaps rank 0's accumulate at element 1"));
}

TEST_ON_RANKS(Check, PassesWhatIsWellDefined) {
  EXPECT_EQ(complaint([](World& world, auto& array, auto& values) {
              array.put(0, 4 * world.rank(), values);
              array.put(0, 4 * world.rank(), 1);
              array.accumulate(0, 90, values);
              array.get(0, 0, values);
              array.put_unbuffered(world.next_rank(), 70, array.span().subspan(80, 4));
            }),
            "no failure");
}

TEST_ON_RANKS(Check, FindsUnbufferedDataThatIsTouchedTooSoon) {
  const auto on_rank_0 = [](auto requests) {
    return complaint([&](World& world, auto& array, auto& values) {
      if (world.rank() == 0) requests(array, values, world.next_rank());
    });
  };
  EXPECT_THAT(on_rank_0([](auto& array, auto& values, int next) {
                array.put_unbuffered(next, 0, values);
                values[3] = 1;
              }),
              ContainsRegex("the source of put_unbuffered .* was changed before the sync"));
  EXPECT_THAT(on_rank_0([](auto& array, auto& values, int next) {
                array.get_unbuffered(next, 0, values);
                values[0] = 1;
              }),
              ContainsRegex("the destination of get_unbuffered .* was changed before the sync"));
  EXPECT_THAT(on_rank_0([](auto& array, auto&, int next) {
                array.put_unbuffered(next, 50, array.span().first(4));
                array.put(0, 2, 7);
              }),
              HasSubstr("was written by another request of this sync"));
  EXPECT_THAT(on_rank_0([](auto& array, auto& values, int next) {
                array.put(next, 0, std::vector<int>(2));
                array.get_unbuffered(next, 1, values);
              }),
              HasSubstr("its get_unbuffered overlaps rank 0's put at element 1"));
}

}  // namespace
