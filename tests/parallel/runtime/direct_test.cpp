#include <numeric>
#include <random>

#include "support/parallel.hpp"

// Requests that are long enough to move straight to their place, on every transport.

namespace {

using bsp::World;
using test::to_vector;
using testing::HasSubstr;
using Direct = test::Parallel;
using Words = std::vector<std::uint64_t>;

constexpr std::size_t long_count = 70'000;

Words words_from(std::uint64_t first, std::size_t count = long_count) {
  Words words(count);
  std::iota(words.begin(), words.end(), first);
  return words;
}

TEST_ON_RANKS(Direct, PutsFromAllRanksLandInBothKindsOfArray) {
  on_all_ranks([](World& world) {
    const std::size_t length = long_count * world.size();
    Words memory(length);
    bsp::Array<std::uint64_t> own(world, length);
    bsp::Array<std::uint64_t> callers(world, std::span(memory));
    for (std::uint64_t turn = 0; turn < 3; ++turn) {
      const std::size_t first = world.rank() * long_count;
      const Words values = words_from(first + turn);
      const Words others = words_from(first + turn + 7);
      const std::size_t half = long_count / 2;
      for (int rank = 0; rank < world.size(); ++rank) {
        // Issued in another order than their streams have.
        own.put_unbuffered(rank, first + half, std::span(values).subspan(half));
        callers.put_unbuffered(rank, first, others);
        own.put_unbuffered(rank, first, std::span(values).first(half));
      }
      world.sync();
      EXPECT_TRUE(to_vector(own) == words_from(turn, length));
      EXPECT_TRUE(memory == words_from(turn + 7, length));
      // The others' windows onto it are stale from here on.
      own.resize(2 * own.size());
      own.resize(length);
    }
  });
}

TEST_ON_RANKS(Direct, OverlappingWritesKeepTheirOrder) {
  on_all_ranks([](World& world) {
    bsp::Array<std::uint64_t> array(world, 4 * long_count);
    Words model(array.size());
    std::mt19937_64 random(3);
    for (int step = 0; step < 30; ++step) {
      std::vector<Words> sources;
      for (auto left = 1 + (random() % 4); left > 0; --left) {
        const int source = static_cast<int>(sources.size() * world.size() / 4);
        const bool is_long = random() % 3 != 0;
        const std::size_t index = random() % (3 * long_count);
        const Words& values = sources.emplace_back(words_from(random(), is_long ? long_count : 1));
        std::ranges::copy(values, &model[index]);
        if (source == world.rank() && is_long)
          array.put_unbuffered(world.size() - 1, index, values);
        if (source == world.rank() && !is_long)
          array.put_indexed(world.size() - 1, std::array{index}, values);
      }
      world.sync();
      EXPECT_TRUE(world.rank() != world.size() - 1 || to_vector(array) == model) << step;
    }
  });
}

TEST_ON_RANKS(Direct, GetsReadBeforePutsLand) {
  on_all_ranks([](World& world) {
    bsp::Array<std::uint64_t> array(world, long_count);
    std::ranges::copy(words_from(world.rank()), array.begin());
    Words into(long_count);
    bsp::Array<std::uint64_t> shared_into(world, long_count);
    std::uint64_t single = 0;
    const Words replacement = words_from(1'000'000);
    array.get_unbuffered(world.next_rank(), 0, into);
    array.get(world.next_rank(), 5, single);
    array.get_unbuffered(world.prev_rank(), 0, shared_into.span());
    array.put_unbuffered(world.next_rank(), 0, replacement);
    EXPECT_EQ(bsp::all_reduce(world, 1, std::plus{}), world.size());
    EXPECT_TRUE(into == words_from(world.next_rank()));
    EXPECT_TRUE(to_vector(shared_into) == words_from(world.prev_rank()));
    EXPECT_EQ(single, world.next_rank() + 5U);
    EXPECT_TRUE(to_vector(array) == replacement);
  });
}

TEST_ON_RANKS(Direct, LongAndShortStreamsOfMessagesWaitInOrder) {
  on_all_ranks([](World& world) {
    bsp::Queue<std::uint64_t> queue(world);
    bsp::Queue<std::string> texts(world);
    Words expected;
    for (int turn = 0; turn < 2; ++turn) {
      for (int source = 0; source < world.size(); ++source) {
        const Words values = words_from(expected.size(), (source + turn) % 2 == 0 ? long_count : 2);
        expected.insert(expected.end(), values.begin(), values.end());
        for (int rank = 0; source == world.rank() && rank < world.size(); ++rank)
          queue.send(rank, values);
      }
      texts.send(world.next_rank(), std::string(8 * long_count, 'a'));
      world.sync();
    }
    EXPECT_EQ(texts.receive().size(), 2);
    const auto received = queue.receive();
    // Long enough for all idle memory to be given back.
    for (int step = 0; step < 70; ++step) world.sync();
    EXPECT_TRUE(to_vector(received) == expected);
    EXPECT_EQ(queue.sender(expected.size() - 1), world.size() - 1);
  });
}

TEST_ON_RANKS(Direct, CountsTowardsH) {
  const bsp::Ledger ledger = recorded([](World& world) {
    bsp::Array<std::uint64_t> array(world, long_count);
    bsp::Queue<std::uint64_t> queue(world);
    Words values(long_count);
    array.put_unbuffered(world.next_rank(), 0, values);
    world.sync();
    array.get_unbuffered(world.next_rank(), 0, values);
    world.sync();
    queue.send(world.next_rank(), values);
  });
  const double h = size() > 1 ? long_count : 0;
  EXPECT_THAT(test::column(ledger, &bsp::Superstep::h), testing::ElementsAre(h, h, h));
}

TEST_ON_RANKS(Direct, RequestPastTheEndFailsAllRanksAndWritesNothing) {
  Words memory(long_count + 1);
  for (const bool is_put : {true, false}) {
    const std::string message = failure_of([&](World& world) {
      bsp::Array<std::uint64_t> array(world, std::span(memory).first(long_count));
      Words values = words_from(1);
      const std::size_t index = world.rank() == 0 ? 1 : 0;
      is_put ? array.put_unbuffered(world.next_rank(), index, values)
             : array.get_unbuffered(world.next_rank(), index, values);
      world.sync();
    });
    EXPECT_THAT(message, HasSubstr(is_put ? "put_unbuffered to" : "get_unbuffered from"));
    EXPECT_THAT(message, HasSubstr("covers elements 1..70000"));
    EXPECT_EQ(memory.back(), 0);
  }
}

TEST_ON_RANKS(Direct, PutsOfALocalThatTheBlockDestroysAreDroppedOnlyIfNobodyCouldSeeThem) {
  Words memory(long_count);
  const auto put_into = [](World& world, bsp::Array<std::uint64_t> array) {
    const Words values = words_from(1);
    if (world.rank() == 0) array.put_unbuffered(world.next_rank(), 0, values);
  };
  on_all_ranks([&](World& world) { put_into(world, {world, long_count}); });
  EXPECT_THAT(failure_of([&](World& world) { put_into(world, {world, std::span(memory)}); }),
              HasSubstr("would be lost"));
  EXPECT_TRUE(memory == Words(long_count));
}

}  // namespace
