#include <numeric>
#include <random>

#include "gpu/fixture.hpp"

namespace {

using namespace test;
using bsp::World;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Exchange = OnDevice;

TEST_ON_RANKS(Exchange, APutTakesTheValuesAsTheLaunchesBeforeItLeaveThem) {
  with_device([](World& world, gpu::Device& device) {
    Values u(device, 4);
    count_up(device, gpu::overwrite(u), 10 * world.rank());
    u.put(world.next_rank(), 0, u.slice(2, 2));
    u.put(world.next_rank(), 1, -1.0);
    add(device, gpu::update(u), 0.5);
    world.sync();
    const double own = (10 * world.rank()) + 0.5;
    EXPECT_THAT(to_vector(u.host_read()),
                ElementsAre((10 * world.prev_rank()) + 2, -1, own + 2, own + 3));
  });
}

TEST_ON_RANKS(Exchange, KernelsRunBetweenAStartAndItsWait) {
  with_device([](World& world, gpu::Device& device) {
    Values u(device, 4);
    count_up(device, gpu::overwrite(u), 10 * world.rank());
    u.put(world.next_rank(), 0, u.slice(2, 1));
    u.get(world.next_rank(), 3, u.slice(1, 1));
    bsp::Pending<void> step = world.start_sync();
    add(device, gpu::update(u), 0.5);
    u.put(world.next_rank(), 2, u.slice(3, 1));
    step.wait();
    const double own = (10 * world.rank()) + 0.5;
    EXPECT_THAT(to_vector(u.host_read()),
                ElementsAre((10 * world.prev_rank()) + 2, (10 * world.next_rank()) + 3.5, own + 2,
                            own + 3));
    world.sync();
    EXPECT_EQ(u.host_read()[2], (10 * world.prev_rank()) + 3.5);
  });
}

TEST_ON_RANKS(Exchange, MovesOnlyTheRangeOfAPutOrAGet) {
  const bsp::GpuCost counts = counts_of([](World& world, gpu::Device& device) {
    Values u(device, 100'000);
    count_up(device, gpu::overwrite(u), 0);
    u.put(world.next_rank(), 0, u.slice(500, 3));
    u.get(world.next_rank(), 700, u.slice(10, 5));
    world.sync();
    add(device, gpu::update(u), 1);
  });
  EXPECT_EQ(counts.d2h_bytes, 8 * 8);
  EXPECT_EQ(counts.h2d_bytes, 8 * 8);
}

TEST_ON_RANKS(Exchange, PacksAColumnWithOneKernelAtEitherEnd) {
  const bsp::GpuCost counts = counts_of([](World& world, gpu::Device& device) {
    Values u(device, 100UL * 100);
    count_up(device, gpu::overwrite(u), 0);
    u.put_strided(world.next_rank(), 0, 100, u.slice(98, 100, 100));
    world.sync();
  });
  EXPECT_EQ(counts.launches, 3);
  EXPECT_EQ(counts.d2h_bytes, 800);
  EXPECT_EQ(counts.h2d_bytes, 800);
}

TEST_ON_RANKS(Exchange, MovesLongRangesBetweenRanksWithAndWithoutADevice) {
  on_all_ranks([](World& world) {
    constexpr std::size_t n = 300'000;
    const double expected = world.prev_rank() + static_cast<double>(n - 1);
    if (world.rank() % 2 == 0) {
      gpu::Device device = make_device(world);
      Values u(device, 2 * n);
      count_up(device, gpu::overwrite(u), world.rank());
      u.put(world.next_rank(), n, u.slice(0, n));
      world.sync();
      EXPECT_EQ(sum(device, gpu::read(u, (2 * n) - 1)), expected);
    } else {
      bsp::Array<double> u(world, 2 * n);
      std::iota(u.begin(), u.end(), world.rank());
      std::vector<double> fetched(n);
      u.put_unbuffered(world.next_rank(), n, u.span().first(n));
      u.get_unbuffered(world.prev_rank(), 0, fetched);
      world.sync();
      EXPECT_EQ(u[(2 * n) - 1], expected);
      EXPECT_EQ(fetched.back(), expected);
    }
  });
}

TEST_ON_RANKS(Exchange, SurvivesArraysThatGoBeforeTheSync) {
  with_device([](World& world, gpu::Device& device) {
    Values u(device, 2);
    {
      Values source = Values::local(device, 2);
      count_up(device, gpu::overwrite(source), 5);
      u.put(world.next_rank(), 0, source.slice(0, 2));
      u.get(world.next_rank(), 0, source.slice(0, 2));
    }
    world.sync();
    EXPECT_THAT(to_vector(u.host_read()), ElementsAre(5, 6));
  });
}

TEST_ON_RANKS(Exchange, WorksInAGroup) {
  with_device([](World& world, gpu::Device& device) {
    World half = world.split(world.rank() % 2);
    Values u(device, half, 2);
    count_up(device, gpu::overwrite(u), half.rank());
    u.get(half.next_rank(), 0, u.slice(1, 1));
    world.sync();
    half.sync();
    EXPECT_EQ(sum(device, gpu::read(u)), half.rank() + half.next_rank());
  });
}

TEST_ON_RANKS(Exchange, LongRunOfAGroupRecordsEveryLaunch) {
  constexpr int steps = 2200;
  const bsp::GpuCost counts = counts_of([](World& world, gpu::Device& device) {
    World pair = world.split(world.rank() / 2);
    Values u(device, pair, 2);
    for (int step = 0; step < steps; ++step) {
      count_up(device, gpu::overwrite(u), step);
      pair.sync();
    }
  });
  EXPECT_EQ(counts.launches, steps);
}

TEST_ON_RANKS(Exchange, RefusesAGetPastTheEnd) {
  EXPECT_THAT(failure_with_device([](World& world, gpu::Device& device) {
                Values u(device, 4);
                if (world.rank() == 0) u.get(world.next_rank(), 3, u.slice(0, 2));
                world.sync();
              }),
              HasSubstr("covers elements 3..4"));
}

/// Makes each request on a gpu::Array and on a bsp::Array, which must then be equal.
class Twins {
 public:
  static constexpr std::size_t n = 200;

  Twins(World& world, gpu::Device& device)
      : world_(world), device_(device), ours_(device, n), plain_(world, n), random_(world.rank()) {}

  void act() {
    const std::size_t count = 1 + below(20);
    const std::size_t stride = 1 + below(8);
    const std::size_t first = below(n - (count * stride));
    const std::size_t index = below(n - (count * 3));
    const int rank = static_cast<int>(below(world_.size()));
    const auto row = plain_.span().subspan(first, count);
    const auto column = plain_.span().subspan(first, ((count - 1) * stride) + 1);
    std::vector<std::size_t> indices(count);
    std::ranges::generate(indices, [&] { return below(n); });

    switch (below(10)) {
      case 0:
        count_up(device_, gpu::overwrite(ours_, first, count), static_cast<double>(index));
        std::iota(row.begin(), row.end(), index);
        break;
      case 1:
        add(device_, gpu::update(ours_), 1);
        for (double& value : plain_) ++value;
        break;
      case 2:
        ours_.host_update(first, count)[0] += 3;
        row[0] += 3;
        break;
      case 3:
        ours_.put_strided(rank, index, 3, ours_.slice(first, count, stride));
        plain_.put_strided(rank, index, 3, column, stride);
        break;
      case 4:
        ours_.put_indexed(rank, indices, ours_.slice(first, count));
        plain_.put_indexed(rank, indices, row);
        break;
      case 5:
        ours_.put(rank, index, ours_.select(indices));
        for (std::size_t i = 0; i < count; ++i) plain_.put(rank, index + i, plain_[indices[i]]);
        break;
      case 6:
        ours_.accumulate(rank, index, ours_.slice(first, count));
        plain_.accumulate(rank, index, row);
        break;
      case 7:
        ours_.get_strided(rank, index, 3, ours_.slice(first, count, stride));
        plain_.get_strided(rank, index, 3, column, stride);
        break;
      case 8:
        ours_.get_indexed(rank, indices, ours_.slice(first, count));
        plain_.get_indexed(rank, indices, row);
        break;
      default:
        ours_.get(rank, index, ours_.select(indices));
        for (std::size_t i = 0; i < count; ++i) plain_.get(rank, index + i, plain_[indices[i]]);
    }
  }

  void compare(bool on_host) {
    EXPECT_EQ(sum(device_, gpu::read(ours_)), std::reduce(plain_.begin(), plain_.end()));
    if (on_host) {
      EXPECT_EQ(to_vector(ours_.host_read()), to_vector(plain_));
    }
  }

 private:
  std::size_t below(std::size_t end) { return random_() % end; }

  World& world_;
  gpu::Device& device_;
  Values ours_;
  bsp::Array<double> plain_;
  std::mt19937 random_;
};

TEST_ON_RANKS(Exchange, RandomRequestsGiveWhatTheyGiveOnTheHost) {
  with_device([](World& world, gpu::Device& device) {
    for (int program = 0; program < 3; ++program) {
      Twins twins(world, device);
      for (int step = 1; step <= 40; ++step) {
        for (int action = 0; action < 2 + (3 * program); ++action) twins.act();
        world.sync();
        if (step % 4 == 0) twins.compare(step % 8 == 0);
      }
    }
  });
}

TEST_ON_RANKS(Exchange, MovesManyPutsInOneCopy) {
  for (const std::size_t distance : {10, 30}) {
    const bsp::Ledger ledger = recorded([&](World& world) {
      gpu::Device device = make_device(world);
      Values from = Values::local(device, 40 * distance);
      Values to(device, 400);
      count_up(device, gpu::overwrite(from), 0);
      for (std::size_t i = 0; i < 40; ++i)
        to.put(world.next_rank(), 10 * i, from.slice(distance * i, 10));
      add(device, gpu::update(from), 1000);
      world.sync();
      for (std::size_t i = 0; const double value : to.host_read()) {
        EXPECT_EQ(value, (i / 10 * distance) + (i % 10));
        ++i;
      }
    });
    double copies = 0;
    for (const bsp::GpuOperation& operation : ledger.supersteps.at(0).gpu.at(0).operations)
      copies += operation.kind == bsp::GpuOperation::Kind::d2h ? operation.count : 0;
    EXPECT_EQ(copies, 1) << distance;
  }
}

TEST_ON_RANKS(Exchange, SendsToAQueueInOrderWithTheHostsMessages) {
  with_device([](World& world, gpu::Device& device) {
    bsp::Queue<double> queue(world);
    Values values = Values::local(device, 6);
    auto ranks = gpu::Array<int>::local(device, 2);
    std::ranges::fill(ranks.host_overwrite(), world.next_rank());
    count_up(device, gpu::overwrite(values), 10);
    queue.send(world.next_rank(), 1);
    gpu::send(queue, world.next_rank(), values.slice(0, 3, 2));
    gpu::send(queue, world.next_rank(), values.slice(0, 0));
    queue.send(world.next_rank(), 2);
    gpu::send(queue, ranks.slice(0, 2), values.slice(4, 2));
    EXPECT_THROW(gpu::send(queue, world.size(), values.slice(0, 1)), bsp::UsageError);
    EXPECT_THROW(gpu::send(queue, ranks.slice(0, 2), values.slice(0, 3)), bsp::UsageError);
    world.sync();
    gpu::receive(queue, values);
    add(device, gpu::update(values), 0.5);
    EXPECT_THAT(to_vector(values.host_read()), ElementsAre(1.5, 10.5, 12.5, 14.5, 2.5, 14.5, 15.5));
  });
}

}  // namespace
