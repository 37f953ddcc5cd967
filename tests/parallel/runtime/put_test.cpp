#include <array>
#include <numeric>
#include <random>

#include "support/parallel.hpp"

namespace {

using bsp::World;
using test::to_vector;
using testing::ElementsAre;
using Put = test::Parallel;

TEST_ON_RANKS(Put, IsInvisibleUntilSync) {
  on_all_ranks([](World& world) {
    bsp::Var<int> cell(world, -1);
    bsp::Var<int> own(world, -1);
    cell.put(world.next_rank(), world.rank());
    own.put(world.rank(), 5);
    EXPECT_EQ(cell.value(), -1);
    EXPECT_EQ(own.value(), -1);
    world.sync();
    EXPECT_EQ(cell.value(), world.prev_rank());
    EXPECT_EQ(own.value(), 5);
  });
}

TEST_ON_RANKS(Put, TakesItsInputAtTheCall) {
  on_all_ranks([](World& world) {
    bsp::Array<int> array(world, 5);
    std::vector values{1, 2};
    std::vector indices{4, 3};
    array.put(world.next_rank(), 1, values);
    array.put_indexed(world.next_rank(), indices, values);
    values = {8, 9};
    indices = {0, 0};
    world.sync();
    EXPECT_THAT(to_vector(array), ElementsAre(0, 1, 2, 2, 1));
  });
}

TEST_ON_RANKS(Put, LandsInOrderOfSourceThenOfIssue) {
  on_all_ranks([](World& world) {
    bsp::Array<long> array(world, 3);
    const long me = world.rank() + 1;
    const std::vector<long> pair{me, me};
    for (int target = 0; target < world.size(); ++target) {
      array.put(target, 0, -1);
      array.put_unbuffered(target, 0, pair);
      array.accumulate(target, 0, 100);
      array.put_indexed(target, std::array{1, 1}, std::array{-1L, 10 * me});
      array.accumulate(target, 1, pair);
    }
    world.sync();
    const long p = world.size();
    EXPECT_THAT(to_vector(array), ElementsAre(p + 100, 11 * p, p * (p + 1) / 2));
  });
}

TEST_ON_RANKS(Put, BroadcastReachesEveryRank) {
  on_all_ranks([](World& world) {
    bsp::Var<double> cell(world);
    if (world.rank() == world.size() / 2) cell.broadcast(0.5);
    world.sync();
    EXPECT_EQ(cell.value(), 0.5);
  });
}

template <class T>
void expect_round_trip(World& world, T first, T second) {
  bsp::Array<T> array(world, 4);
  array.put(world.next_rank(), 3, first);
  array.put_indexed(world.next_rank(), std::array<std::uint16_t, 1>{1}, std::array<T, 1>{second});
  world.sync();
  const auto fetched = array.get(world.prev_rank(), 3);
  world.sync();
  EXPECT_TRUE(array[3] == first && array[1] == second && fetched.value() == first) << sizeof(T);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(array.data()) % alignof(T), 0);
}

TEST_ON_RANKS(Put, CarriesElementsOfAnySize) {
  struct alignas(128) Aligned {
    int value;
    bool operator==(const Aligned&) const = default;
  };
  on_all_ranks([](World& world) {
    expect_round_trip(world, true, true);
    expect_round_trip<short>(world, 1, 2);
    expect_round_trip(world, 1.5F, 2.5F);
    expect_round_trip(world, std::array<char, 3>{1, 2, 3}, {4, 5, 6});
    expect_round_trip(world, std::pair(1, 2.5), {3, 4.5});
    expect_round_trip(world, Aligned{1}, {2});
  });
}

TEST_ON_RANKS(Put, ArrivesWholeAtEveryLength) {
  on_all_ranks([](World& world) {
    std::vector<std::size_t> lengths(300);
    std::iota(lengths.begin(), lengths.end(), 0);
    lengths.insert(lengths.end(), {3963, 3964, 3965, 32'731, 32'732, 32'768, 3'000'000, 7});
    for (const std::size_t length : lengths) {
      const auto bytes_of = [&](int rank) {
        std::vector<std::uint8_t> bytes(length);
        std::iota(bytes.begin(), bytes.end(), rank + length);
        return bytes;
      };
      bsp::Array<std::uint8_t> array(world, length);
      const auto own = bytes_of(world.rank());
      length % 2 == 0 ? array.put(world.next_rank(), 0, own)
                      : array.put_unbuffered(world.next_rank(), 0, own);
      world.sync();
      EXPECT_TRUE(to_vector(array) == bytes_of(world.prev_rank())) << length;
    }
  });
}

struct Write {
  int source;
  int target;
  std::size_t array;
  std::size_t index;
  std::uint64_t value;
  bool adds;
};

/// All ranks' writes of one superstep, in the order in which they must land. Most ranks have none.
std::vector<Write> draw_writes(std::mt19937_64& random, int p, std::size_t length) {
  std::vector<Write> writes;
  for (int source = 0; source < p; ++source) {
    for (auto left = random() % 3 == 0 ? random() % 400 : 0; left > 0; --left) {
      writes.push_back({source, static_cast<int>(random() % p), random() % 2, random() % length,
                        random(), random() % 4 == 0});
    }
  }
  return writes;
}

TEST_ON_RANKS(Put, RandomTrafficMatchesASequentialModel) {
  on_all_ranks([](World& world) {
    constexpr std::size_t length = 50;
    std::array arrays{bsp::Array<std::uint64_t>(world, length),
                      bsp::Array<std::uint64_t>(world, length)};
    std::array<std::vector<std::uint64_t>, 2> model;
    model.fill(std::vector<std::uint64_t>(length));
    std::mt19937_64 random(1);
    for (int step = 0; step < 200; ++step) {
      for (const auto& [source, target, which, index, value, adds] :
           draw_writes(random, world.size(), length)) {
        if (source == world.rank() && adds) arrays[which].accumulate(target, index, value);
        if (source == world.rank() && !adds) arrays[which].put(target, index, value);
        if (target == world.rank() && !adds) model[which][index] = 0;
        if (target == world.rank()) model[which][index] += value;
      }
      world.sync();
      EXPECT_TRUE(to_vector(arrays[0]) == model[0] && to_vector(arrays[1]) == model[1]) << step;
    }
  });
}

}  // namespace
