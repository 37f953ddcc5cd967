#include <sys/mman.h>

#include "support/parallel.hpp"

namespace {

using bsp::World;
using test::to_vector;
using testing::ElementsAre;
using Array = test::Parallel;
using Queue = test::Parallel;

TEST_ON_RANKS(Array, BoundsAreTheTargetsSizeOnEnteringTheSync) {
  on_all_ranks([](World& world) {
    bsp::Array<int> array(world, 1);
    array[0] = 7;
    array.put(world.next_rank(), world.next_rank() + 2, 9);
    array.resize(world.rank() + 3);
    world.sync();
    std::vector expected(world.rank() + 3, 0);
    expected.front() = 7;
    expected.back() = 9;
    EXPECT_EQ(to_vector(array), expected);
  });
}

TEST_ON_RANKS(Array, GrowsWithZerosAfterShrinking) {
  on_all_ranks([](World& world) {
    bsp::Array<int> array(world, 2);
    array[0] = array[1] = 5;
    array.resize(1);
    EXPECT_THROW((void)array[1], bsp::UsageError);
    array.resize(2);
    EXPECT_THAT(to_vector(array), ElementsAre(5, 0));
  });
}

TEST_ON_RANKS(Array, LiesOverTheCallersMemoryAndCanBeRebound) {
  on_all_ranks([](World& world) {
    std::vector first{1, 1};
    std::vector second{2, 2, 2};
    bsp::Array<int> array(world, first);
    array.put(world.next_rank(), 1, 8);
    world.sync();
    array.put(world.next_rank(), 2, 9);
    array.rebind(second);
    world.sync();
    EXPECT_THAT(first, ElementsAre(1, 8));
    EXPECT_THAT(second, ElementsAre(2, 2, 9));
    EXPECT_THROW(array.resize(4), bsp::UsageError);
  });
}

TEST_ON_RANKS(Array, IdentityGoesWithAMoveOrSwap) {
  on_all_ranks([](World& world) {
    bsp::Array<int> a(world, 2);
    bsp::Array<int> b(world, 3);
    a.put(world.next_rank(), 0, 1);
    std::swap(a, b);
    b.put(world.next_rank(), 1, 2);
    std::vector<bsp::Array<int>> moved;
    moved.push_back(std::move(a));
    moved[0].put(world.next_rank(), 2, 3);
    moved.emplace_back(world, 0);
    world.sync();
    EXPECT_THAT(to_vector(b), ElementsAre(1, 2));
    EXPECT_THAT(to_vector(moved[0]), ElementsAre(0, 0, 3));
    // NOLINTNEXTLINE(bugprone-use-after-move): the mistake under test
    EXPECT_THROW(a.put(0, 0, 1), bsp::UsageError);
  });
}

TEST_ON_RANKS(Array, IndicesHave64Bits) {
  on_all_ranks([](World& world) {
    // Only the touched pages take memory.
    constexpr std::size_t size = (std::size_t{1} << 32) + 8;
    void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) world.abort("no address space");
    bsp::Array<char> array(world, std::span(static_cast<char*>(memory), size));
    const std::vector<std::size_t> indices{(1U << 30) + 1, (1U << 31) - 1, 1U << 31, size - 1};
    for (const std::size_t index : indices) {
      array.put(world.next_rank(), index, 3);
      array.accumulate(world.next_rank(), index, 4);
    }
    array.put_indexed(world.next_rank(), std::vector{size - 2}, std::vector<char>{5});
    world.sync();
    std::vector<char> fetched(indices.size());
    array.get_indexed(world.prev_rank(), indices, fetched);
    const auto last_but_one = array.get(world.prev_rank(), size - 2);
    world.sync();
    EXPECT_THAT(fetched, testing::Each(7));
    EXPECT_EQ(last_but_one.value(), 5);
    EXPECT_THAT(to_vector(array.span().first(8)), testing::Each(0));
    munmap(memory, size);
  });
}

TEST_ON_RANKS(Queue, DeliversInOrderOfSourceThenOfSending) {
  on_all_ranks([](World& world) {
    bsp::Queue<int> queue(world);
    for (int target = 0; target < world.size(); ++target) {
      queue.send(target, 3 * world.rank());
      queue.send(target, std::vector{(3 * world.rank()) + 1, (3 * world.rank()) + 2});
      queue.send(target, std::vector<int>{});
    }
    EXPECT_EQ(queue.pending(), 0);
    world.sync();
    EXPECT_EQ(queue.pending(), 3 * world.size());
    EXPECT_TRUE(std::ranges::equal(queue.receive(), std::views::iota(0, 3 * world.size())));
    EXPECT_EQ(queue.pending(), 0);
  });
}

TEST_ON_RANKS(Array, PutsAndGetsWithStrides) {
  on_all_ranks([](World& world) {
    bsp::Array<int> array(world, 8);
    array.put_strided(world.next_rank(), 1, 3, std::vector{1, -1, 2, -1, 3}, 2);
    world.sync();
    std::vector into(5, 9);
    array.get_strided(world.prev_rank(), 1, 6, into, 4);
    world.sync();
    EXPECT_THAT(to_vector(array), ElementsAre(0, 1, 0, 0, 2, 0, 0, 3));
    EXPECT_THAT(into, ElementsAre(1, 9, 9, 9, 3));
    EXPECT_THROW(array.put_strided(0, 0, 0, into), bsp::UsageError);
  });
}

TEST_ON_RANKS(Array, AccumulatesWithAnyOperationInOrder) {
  on_all_ranks([](World& world) {
    bsp::Array<int> least(world, 1);
    bsp::Array<long> digits(world, 1);
    least.accumulate_with(std::ranges::min);
    digits.accumulate_with(
        [base = 10](long so_far, long digit) { return (base * so_far) + digit; });
    least.accumulate(0, 0, -world.rank());
    digits.accumulate(0, 0, (world.rank() % 9) + 1);
    world.sync();
    if (world.rank() != 0) return;
    EXPECT_EQ(least[0], 1 - world.size());
    EXPECT_EQ(std::to_string(digits[0]), std::string("123456789123456789").substr(0, world.size()));
  });
}

TEST_ON_RANKS(Queue, CarriesStringsVectorsPairsAndTuples) {
  using Message =
      std::tuple<std::string, std::vector<std::pair<int, std::string>>, std::vector<bool>, double>;
  const auto message_of = [](int rank) {
    return Message{std::string(300 * rank, 'x'), {{rank, ""}, {-1, "b"}}, {true, false}, 0.5};
  };
  const auto ledger = recorded([&](World& world) {
    bsp::Queue<std::string> words(world);
    words.send(world.next_rank(), "eight by");
    words.send(world.next_rank(), std::vector<std::string>{"", "and more"});
    world.sync();
    bsp::Queue<Message> mixed(world);
    bsp::Queue<std::vector<double>> rows(world);
    mixed.send(world.next_rank(), message_of(world.rank()));
    rows.send(world.next_rank(), {1.5, 2.5});
    world.sync();
    EXPECT_EQ(words.pending(), 3);
    EXPECT_THAT(to_vector(words.receive()), ElementsAre("eight by", "", "and more"));
    EXPECT_THAT(to_vector(mixed.receive()), ElementsAre(message_of(world.prev_rank())));
    EXPECT_THAT(to_vector(rows.receive()), ElementsAre(ElementsAre(1.5, 2.5)));
  });
  EXPECT_EQ(ledger.supersteps.at(0).h, size() == 1 ? 0 : 2);
}

TEST_ON_RANKS(Queue, KnowsEachMessagesSender) {
  on_all_ranks([](World& world) {
    bsp::Queue<int> queue(world);
    for (int step = 0; step < 2; ++step) {
      queue.send(0, std::vector((world.rank() + step) % 3, world.rank()));
      world.sync();
    }
    const auto received = queue.receive();
    EXPECT_EQ(received.empty(), world.rank() != 0);
    for (std::size_t i = 0; i < received.size(); ++i) EXPECT_EQ(queue.sender(i), received[i]);
    EXPECT_THROW((void)queue.sender(received.size()), bsp::UsageError);
  });
}

TEST_ON_RANKS(Queue, KeepsUnreadMessagesAndTheReceivedSpan) {
  on_all_ranks([](World& world) {
    bsp::Queue<int> queue(world);
    queue.send(world.next_rank(), -1);
    world.sync();
    const auto received = queue.receive();
    for (int i = 0; i < 3000; ++i) {
      queue.send(world.next_rank(), i);
      if (i % 1000 == 999) world.sync();
    }
    EXPECT_THAT(to_vector(received), ElementsAre(-1));
    EXPECT_TRUE(std::ranges::equal(queue.receive(), std::views::iota(0, 3000)));
    EXPECT_TRUE(queue.receive().empty());
  });
}

}  // namespace
