#include <chrono>
#include <thread>

#include "support/parallel.hpp"

namespace {

using bsp::World;
using test::column;
using testing::ElementsAre;
using Recording = test::Parallel;

void sleep_ms(int milliseconds) {
  std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
}

TEST_ON_RANKS(Recording, InnerProductHasHOfPMinusOne) {
  const auto ledger = recorded([](World& world) {
    bsp::Array<double> partial(world, world.size());
    world.work(2000, 16000);
    for (int target = 0; target < world.size(); ++target) partial.put(target, world.rank(), 1.0);
    world.sync();
    world.work(world.size());
    (void)bsp::all_reduce(world, 1.0, std::plus{});
  });
  const int p = size();
  EXPECT_EQ(ledger.p, p);
  EXPECT_FALSE(ledger.is_partial);
  EXPECT_THAT(column(ledger, &bsp::Superstep::w), ElementsAre(2000, p, 0));
  EXPECT_THAT(column(ledger, &bsp::Superstep::bytes), ElementsAre(16000, 0, 0));
  EXPECT_THAT(column(ledger, &bsp::Superstep::h), ElementsAre(p - 1, p - 1, 0));
  EXPECT_THAT(column(ledger, &bsp::Superstep::volume), ElementsAre(p * (p - 1), p * (p - 1), 0));
  EXPECT_THAT(column(ledger, &bsp::Superstep::partners), ElementsAre(p - 1, p - 1, 0));
  EXPECT_THAT(column(ledger, &bsp::Superstep::requests), ElementsAre(p - 1, 0, 0));
  EXPECT_THAT(column(ledger, &bsp::Superstep::collective), ElementsAre("", "all_reduce", ""));
}

TEST_ON_RANKS(Recording, NotesHowTheTrafficTravelled) {
  if (size() == 1) return;
  const auto ledger = recorded([](World& world) {
    bsp::Array<double> array(world, 1 << 17);
    std::vector<double> values(array.size());
    array.get(world.next_rank(), 0, values[0]);
    world.sync();
    array.put_unbuffered(world.next_rank(), 0, values);
    world.sync();
    array.put(world.next_rank(), 0, std::span(values).first(5));
    (void)bsp::all_reduce(world, 1.0, std::plus{});
    (void)bsp::broadcast(world, 1.0);
  });
  const auto& steps = ledger.supersteps;
  EXPECT_EQ(steps[0].method, bsp::Method::gets);
  EXPECT_EQ(steps[1].method, bsp::Method::direct);
  const auto sum = steps[2].shares.value_or(bsp::Shares{});
  EXPECT_TRUE(sum.are_reduced && sum.bytes == 8 && sum.count == size() && sum.rest.h == 5);
  EXPECT_EQ(steps[3].shares.value_or(bsp::Shares{}).count, 1);
}

TEST_ON_RANKS(Recording, NotesWhatARankKeepsOfACollective) {
  const auto ledger = recorded([](World& world) {
    std::vector<std::size_t> counts(world.size(), 1);
    counts[world.rank()] = 100;
    (void)bsp::all_to_all(world, std::vector<double>(99 + world.size()), bsp::counts(counts));
  });
  EXPECT_EQ(ledger.supersteps[0].kept, 100);
  EXPECT_EQ(ledger.supersteps[0].h, size() - 1);
}

TEST_ON_RANKS(Recording, OneStageBroadcastHasHOfNTimesPMinusOneByPutsOrByGets) {
  constexpr int n = 1000;
  const auto ledger = recorded([](World& world) {
    bsp::Array<double> array(world, n);
    for (int target = 0; world.rank() == 0 && target < world.size(); ++target)
      array.put(target, 0, array.span());
    world.sync();
    array.get(0, 0, array.span());
    world.sync();
    array.put_unbuffered(0, 0, std::span<const double>());
  });
  const int h = n * (size() - 1);
  EXPECT_THAT(column(ledger, &bsp::Superstep::h), ElementsAre(h, h, 0));
  EXPECT_THAT(column(ledger, &bsp::Superstep::volume), ElementsAre(h, h, 0));
}

TEST_ON_RANKS(Recording, CountsPayloadOnlyAndRoundsUpOncePerRank) {
  const auto ledger = recorded([](World& world) {
    bsp::Array<char> array(world, 16);
    bsp::Queue<std::int16_t> queue(world);
    std::vector<char> three(3);
    const std::vector<char> two(2);
    const std::vector indices{8, 9, 10};
    // 1 + 1 + 3 + 2 + 2 + 4 = 13 bytes to rank 0, in 8 requests.
    array.put(0, 0, 'a');
    array.accumulate(0, 1, 'b');
    array.put_indexed(0, indices, three);
    array.put_unbuffered(0, 2, two);
    queue.send(0, 1);
    queue.send(0, std::vector<std::int16_t>(2));
    world.sync();
    array.get_indexed(0, indices, three);
    world.sync();
  });
  const int others = size() - 1;
  const int any = std::min(others, 1);
  EXPECT_THAT(column(ledger, &bsp::Superstep::h),
              ElementsAre(((13 * others) + 7) / 8, ((3 * others) + 7) / 8, 0));
  EXPECT_EQ(ledger.supersteps[0].volume, 2 * others);
  EXPECT_THAT(column(ledger, &bsp::Superstep::requests), ElementsAre(8 * any, 3 * any, 0));
}

TEST_ON_RANKS(Recording, NamesLabelsLinesPhasesAndParameters) {
  unsigned line = 0;
  const auto ledger = recorded([&](World& world) {
    world.parameter("n", 1e9);
    const auto outer = world.phase("solve");
    {
      const auto inner = world.phase("smooth");
      line = std::source_location::current().line();
      world.sync("a \"quoted\"\nlabel");
    }
    world.sync();
  });
  const auto source = [&](unsigned offset) {
    return "recording_test.cpp:" + std::to_string(line + offset);
  };
  EXPECT_THAT(column(ledger, &bsp::Superstep::label),
              ElementsAre("a \"quoted\"\nlabel", source(3), "end"));
  EXPECT_THAT(column(ledger, &bsp::Superstep::phase), ElementsAre("solve/smooth", "solve", ""));
  EXPECT_EQ(ledger.supersteps[0].source, source(1));
  EXPECT_EQ(ledger.parameters.at("n"), 1e9);
  // Fibers count only what the block adds to their process.
  EXPECT_TRUE(ledger.workers > 0 || ledger.peak_memory_bytes > 1e6);
}

TEST_ON_RANKS(Recording, ShowsImbalance) {
  const auto ledger = recorded([](World& world) {
    world.work(world.rank());
    if (world.rank() == world.size() - 1) sleep_ms(300);
  });
  const bsp::Superstep& step = ledger.supersteps.at(0);
  const bsp::Timing timing = step.timing.value_or(bsp::Timing{});
  EXPECT_EQ(step.w, size() - 1);
  EXPECT_EQ(step.w_mean, (size() - 1) / 2.0);
  EXPECT_EQ(step.slowest_rank, size() - 1);
  EXPECT_GE(timing.compute.largest, 0.29);
  // A lone rank may wait too, since a preemption counts as waiting.
  EXPECT_TRUE(size() == 1 || timing.wait.largest > timing.l);
  EXPECT_NEAR(timing.seconds,
              timing.compute.mean + timing.wait.mean + timing.transfer.mean + timing.l, 1e-9);
}

TEST_ON_RANKS(Recording, KeepsTotalsTrafficAndABoundedTimeline) {
  const auto ledger = recorded([](World& world) {
    bsp::Array<char> array(world, 100);
    for (int step = 0; step < 3000; ++step) {
      array.put(world.next_rank(), 0, std::vector<char>(step % 3 == 0 ? 100 : 64));
      world.work(2);
      world.sync("ring");
    }
  });
  EXPECT_EQ(ledger.supersteps.size(), 3001);
  EXPECT_EQ(ledger.timeline.size(), (128 + (5 * 16)) * size());
  const auto own = std::ranges::find_if(ledger.totals, [](const bsp::RankTotals& totals) {
    return totals.rank == rank() && totals.label == "ring";
  });
  ASSERT_NE(own, ledger.totals.end());
  EXPECT_EQ(own->count, 3000);
  EXPECT_EQ(own->flops, 6000);
  if (size() == 1) return;
  EXPECT_EQ(own->received_bytes, 228'000);
  const int next = (rank() + 1) % size();
  EXPECT_THAT(own->traffic, ElementsAre(testing::FieldsAre(next, 6, 2000, 128'000, 1, 1),
                                        testing::FieldsAre(next, 7, 1000, 100'000, 1, 1)));
}

TEST_ON_RANKS(Recording, EveryLabelReachesItsLineHoweverManyThereAre) {
  const auto ledger = recorded([](World& world) {
    for (int step = 0; step < 6000; ++step) world.sync(std::to_string(step));
  });
  for (int step = 0; step < 6000; ++step)
    ASSERT_EQ(ledger.supersteps.at(step).label, std::to_string(step));
  EXPECT_EQ(ledger.totals.size(), (4096 + 1) * size());
}

TEST_ON_RANKS(Recording, LeavesOutTheTimeBetweenRuns) {
  const std::string path = shared_path("run.jsonl");
  bsp::Context context = make_environment(path).open();
  context.run([](World&) {});
  sleep_ms(300);
  const auto start = std::chrono::steady_clock::now();
  context.run([](World&) {});
  const std::chrono::duration<double> second_run = std::chrono::steady_clock::now() - start;
  context.close();

  const auto ledger = bsp::Ledger::load(path);
  EXPECT_EQ(ledger.supersteps.size(), 2);
  const auto own = std::ranges::find_if(ledger.timeline, [](const bsp::TimelineSpan& span) {
    return span.rank == rank() && span.step == 1;
  });
  ASSERT_NE(own, ledger.timeline.end());
  EXPECT_LE(own->compute_seconds, second_run.count());
}

TEST_ON_RANKS(Recording, SpawnsFollowEachOtherAndAnotherSizeGetsItsOwnFile) {
  bsp::Environment environment = make_environment(shared_path("run.jsonl"));
  environment.spawn([](World& world) { world.sync(); });
  environment.spawn([](World&) {});
  if (size() > 1) environment.spawn(1, [](World&) {});
  EXPECT_THAT(column(bsp::Ledger::load(shared_path("run.jsonl")), &bsp::Superstep::step),
              ElementsAre(0, 1, 2));
  if (size() > 1) {
    EXPECT_EQ(bsp::Ledger::load(shared_path("run.2.jsonl")).p, 1);
  }
}

TEST_ON_RANKS(Recording, FailedRunKeepsItsSuperstepsAndItsCause) {
  // The second is the superstep after which a block of records is written.
  for (const int good_steps : {3, 1023}) {
    const std::string path = shared_path(std::to_string(good_steps) + ".jsonl");
    const auto block = [&](World& world) {
      bsp::Array<int> array(world, 1);
      for (int step = 0; step < good_steps; ++step) world.sync();
      array.put(world.size() - 1, 1, 1);
      world.sync();
    };
    EXPECT_THROW(make_environment(path).spawn(block), bsp::Error);
    const auto ledger = bsp::Ledger::load(path);
    barrier();
    EXPECT_TRUE(ledger.is_partial);
    EXPECT_EQ(ledger.supersteps.size(), good_steps);
    EXPECT_THAT(ledger.error, testing::HasSubstr("covers element 1"));
  }
}

}  // namespace
