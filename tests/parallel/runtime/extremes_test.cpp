#include <chrono>
#include <numeric>
#include <random>
#include <set>
#include <thread>

#include "collectives/transfer.hpp"
#include "core/collective_thresholds.hpp"
#include "runtime/requests/wire_format.hpp"
#include "support/limits.hpp"
#include "support/parallel.hpp"
#include "transport/shm/shm_layout.hpp"

// Where MPI programs are known to break.
namespace {

using bsp::World;
using test::to_vector;
using testing::ElementsAre;
using Extremes = test::Parallel;
using Byte = std::uint8_t;

/// Its period is a prime, so that a part which lands a power of two away shows.
Byte pattern_at(std::size_t index, int seed) {
  return static_cast<Byte>((index + seed) % 251);
}

void fill(std::span<Byte> bytes, int seed) {
  for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = pattern_at(i, seed);
}

bool has_pattern(std::span<const Byte> bytes, std::size_t size, int seed) {
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) wrong += bytes[i] != pattern_at(i, seed) ? 1 : 0;
  return bytes.size() == size && wrong == 0;
}

/// From the first rank to the last, by each kind of request.
void move_one_way(World& world, std::size_t size) {
  const int last = world.size() - 1;
  const bool sends = world.rank() == 0;
  const bool receives = world.rank() == last;
  std::vector<Byte> own(sends ? size : 0);
  bsp::Array<Byte> array(world, receives ? size : 0);
  for (const bool is_buffered : {true, false}) {
    const int seed = is_buffered ? 1 : 2;
    fill(own, seed);
    is_buffered ? array.put(last, 0, own) : array.put_unbuffered(last, 0, own);
    world.sync();
    EXPECT_TRUE(!receives || has_pattern(array.span(), size, seed)) << "put of " << size;
    std::ranges::fill(own, 0);
    is_buffered ? array.get(last, 0, own) : array.get_unbuffered(last, 0, own);
    world.sync();
    EXPECT_TRUE(!sends || has_pattern(own, size, seed)) << "get of " << size;
  }
  array.resize(0);
  bsp::Queue<Byte> queue(world);
  queue.send(last, own);
  world.sync();
  EXPECT_TRUE(!receives || has_pattern(queue.receive(), size, 2)) << "message of " << size;
}

void send_from_three(World& world, std::size_t total) {
  const std::size_t each = (total / 3) + 1;
  const int sender_count = std::min(world.size(), 3);
  const bool receives = world.rank() == world.size() - 1;
  std::vector<Byte> own(world.rank() < sender_count ? each : 0);
  fill(own, world.rank());
  bsp::Array<Byte> array(world, receives ? 3 * each : 0);
  array.put(world.size() - 1, world.rank() * each, own);
  world.sync();
  for (int rank = 0; receives && rank < sender_count; ++rank)
    EXPECT_TRUE(has_pattern(array.span().subspan(rank * each, each), each, rank)) << rank;
}

TEST_ON_RANKS(Extremes, RequestsPassTheLongestMessageThatTheLoweredLimitAllows) {
  on_all_ranks([](World& world) {
    move_one_way(world, (2 * test::low_limits.message_bytes) + 8);
    send_from_three(world, 2 * test::low_limits.message_bytes);
  });
}

// It takes 12 GB of memory; scripts/test --all runs it.
TEST_ON_RANKS(Extremes, DISABLED_RequestsPassTwoGibibytes) {
  constexpr std::size_t most_int = std::size_t{1} << 31;
  on_all_ranks([](World& world) { move_one_way(world, most_int + 8); });
  on_all_ranks([](World& world) { send_from_three(world, most_int); });
}

/// One below, at and one above each threshold, with and without the headers that count towards it.
std::set<std::size_t> sizes_at_thresholds(const bsp::detail::Limits& limits, int p) {
  using namespace bsp::detail;
  std::set<std::size_t> sizes;
  for (const std::size_t threshold :
       {ShmHead::single_message_bytes, ShmHead::room_bytes, cache_line_bytes, limits.tiny_bytes,
        limits.in_place_bytes, 2 * limits.in_place_bytes, limits.round_bytes,
        limits.round_bytes * 3 / 4, limits.shared_bytes, limits.direct_bytes,
        4 * limits.direct_bytes, test::low_limits.message_bytes, std::size_t{1024}, two_stage_bytes,
        rendezvous_part_bytes, rendezvous_part_bytes * p, collective_chunk_bytes(p, true),
        collective_chunk_bytes(p, false)}) {
    for (const std::size_t header :
         {0UL, sizeof(SectionHeader), sizeof(SectionHeader) + long_header_bytes}) {
      if (threshold > header)
        sizes.insert({threshold - header - 1, threshold - header, threshold - header + 1});
    }
  }
  return sizes;
}

TEST_ON_RANKS(Extremes, SizesAtEveryThresholdArriveWhole) {
  // More ranks would only repeat it, at length.
  if (size() > 4) return;
  on_all_ranks([](World& world) {
    const auto limits = has_low_limits() ? test::low_limits : bsp::detail::Limits();
    for (const std::size_t size : sizes_at_thresholds(limits, world.size())) {
      move_one_way(world, size);
      std::vector<Byte> values(size);
      if (world.rank() == 0) fill(values, 3);
      bsp::all_reduce(world, values, std::bit_or{});
      EXPECT_TRUE(has_pattern(values, size, 3)) << "all_reduce of " << size;
      fill(values, world.rank());
      EXPECT_TRUE(has_pattern(bsp::all_gather(world, values).from(world.next_rank()), size,
                              world.next_rank()));
      bsp::broadcast(world, values, world.size() - 1);
      EXPECT_TRUE(has_pattern(values, size, world.size() - 1)) << "broadcast of " << size;
    }
  });
}

// The transports' counters wrap after 16 exchanges; see initial_sequence.
TEST_ON_RANKS(Extremes, NoSparseMessageLandsInTheWrongSuperstepWhateverTheDelays) {
  on_all_ranks([](World& world) {
    bsp::Queue<int> queue(world);
    std::mt19937 common(1);
    std::mt19937 own(world.rank());
    // With many ranks to a core, a superstep can take milliseconds.
    const int step_count = world.size() > 4 ? 200 : 2000;
    for (int step = 0; step < step_count; ++step) {
      const auto source = static_cast<int>(common() % (2 * world.size()));
      const auto target = static_cast<int>(common() % world.size());
      const std::vector<int> message(common() % 8 == 0 ? common() % 20'000 : 1, step);
      if (world.rank() == source) queue.send(target, message);
      if (own() % (8 * world.size()) == 0)
        std::this_thread::sleep_for(std::chrono::microseconds(own() % 300));
      world.sync();
      const bool expects = world.rank() == target && source < world.size();
      EXPECT_TRUE(to_vector(queue.receive()) == (expects ? message : std::vector<int>())) << step;
    }
  });
}

TEST_ON_RANKS(Extremes, EveryRequestToOneselfWorksAtAnOffset) {
  on_all_ranks([](World& world) {
    const int self = world.rank();
    bsp::Array<int> array(world, 14);
    const std::vector two{1, 2};
    array.put(self, 1, 9);
    array.put(self, 2, two);
    array.put_unbuffered(self, 4, two);
    array.put_indexed(self, std::array{7, 6}, two);
    array.put_strided(self, 8, 2, two);
    array.accumulate(self, 10, two);
    array.accumulate(self, 13, 5);
    world.sync();
    EXPECT_THAT(to_vector(array), ElementsAre(0, 9, 1, 2, 1, 2, 2, 1, 1, 0, 3, 2, 0, 5));

    std::vector<int> into(9);
    const auto part = [&](std::size_t first) { return std::span(into).subspan(first, 2); };
    const auto future = array.get(self, 13);
    array.get(self, 1, into[0]);
    array.get(self, 10, part(1));
    array.get_unbuffered(self, 1, part(3));
    array.get_indexed(self, std::array{13, 1}, part(5));
    array.get_strided(self, 10, 3, part(7));
    world.sync();
    EXPECT_EQ(future.value(), 5);
    EXPECT_THAT(into, ElementsAre(9, 3, 2, 9, 1, 5, 9, 3, 5));
  });
}

}  // namespace
