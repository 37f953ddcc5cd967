#include <bit>

#include "support/parallel.hpp"

namespace {

using bsp::World;
using AllReduce = test::Parallel;

/// Spells out how the operands were grouped.
struct Formula {
  std::array<char, 64> text{};

  explicit Formula(const std::string& value) { value.copy(text.data(), text.size() - 1); }
  [[nodiscard]] std::string str() const { return text.data(); }
  Formula operator+(const Formula& right) const { return Formula("(" + str() + right.str() + ")"); }
};

std::string tree_over(unsigned first, unsigned count) {
  if (count == 1) return std::to_string(first);
  const unsigned left = std::bit_ceil(count) / 2;
  return "(" + tree_over(first, left) + tree_over(first + left, count - left) + ")";
}

TEST_ON_RANKS(AllReduce, GroupsItsOperandsByRankNumberAlone) {
  on_all_ranks([](World& world) {
    const Formula own(std::to_string(world.rank()));
    EXPECT_EQ(bsp::all_reduce(world, own, std::plus{}).str(), tree_over(0, world.size()));
  });
}

TEST_ON_RANKS(AllReduce, GroupsALongSpanInTheSameWay) {
  on_all_ranks([](World& world) {
    for (const int length : {20, 3000}) {
      std::vector values(length, Formula(std::to_string(world.rank())));
      bsp::all_reduce(world, values, std::plus{});
      EXPECT_EQ(values.front().str(), tree_over(0, world.size()));
      EXPECT_EQ(values.back().str(), tree_over(0, world.size()));
    }
  });
}

TEST_ON_RANKS(AllReduce, KeepsFractionsAndLargeIntegers) {
  on_all_ranks([](World& world) {
    EXPECT_EQ(bsp::all_reduce(world, 0.5, std::plus{}), 0.5 * world.size());
    EXPECT_EQ(bsp::all_reduce(world, 1L << 40, std::plus{}), (1L << 40) * world.size());
    EXPECT_EQ(bsp::all_reduce(world, world.rank(), std::ranges::max), world.size() - 1);
  });
}

TEST_ON_RANKS(AllReduce, ReducesASpanInPlace) {
  on_all_ranks([](World& world) {
    for (const int length : {0, 1, 5, 5000}) {
      std::vector<int> values(length);
      std::vector<int> expected(length);
      for (int i = 0; i < length; ++i) {
        values[i] = i + world.rank();
        expected[i] = (i * world.size()) + (world.size() * (world.size() - 1) / 2);
      }
      bsp::all_reduce(world, values, std::plus{});
      EXPECT_EQ(values, expected);
    }
  });
}

TEST_ON_RANKS(AllReduce, TakesItsInputAtTheCallAndDeliversWhatWasPending) {
  on_all_ranks([](World& world) {
    bsp::Var<int> cell(world, 1);
    cell.put(world.next_rank(), 100);
    EXPECT_EQ(bsp::all_reduce(world, cell.value(), std::plus{}), world.size());
    EXPECT_EQ(cell.value(), 100);
  });
}

TEST_ON_RANKS(AllReduce, OperationThatThrowsFailsTheWorldWithoutHanging) {
  if (size() == 1) GTEST_SKIP() << "one rank applies no operation";
  const std::string message = failure_of([](World& world) {
    (void)bsp::all_reduce(world, 1, [](int, int) -> int { throw std::domain_error("overflow"); });
  });
  EXPECT_EQ(message, "overflow");
}

}  // namespace
