#include <mpi.h>
#include <sys/wait.h>
#include <unistd.h>

#include <bsp/interop/mpi.hpp>

#include "support/parallel.hpp"

namespace {

using bsp::World;
using Spawn = test::Parallel;
using InnerSpawn = test::ParallelOverMpi;
using Context = test::Parallel;
using Attach = test::ParallelOverMpi;

int count_ranks(World& world) {
  return bsp::all_reduce(world, 1, std::plus{});
}

TEST_ON_RANKS(Spawn, RunsOnAnyNumberOfRanksInTurn) {
  bsp::Environment environment = make_environment();
  EXPECT_EQ(environment.available_ranks(), size());
  for (int p = size(); p >= 1; --p) {
    int counted = 0;
    environment.spawn(p, [&](World& world) { counted = count_ranks(world); });
    EXPECT_EQ(counted, rank() < p ? p : 0);
  }
  EXPECT_THROW(environment.spawn(size() + 1, count_ranks), bsp::UsageError);
  environment.spawn(count_ranks);
}

TEST_ON_RANKS(InnerSpawn, LeavesTheOuterSuperstepAlone) {
  bsp::Environment environment = make_environment();
  environment.spawn([&](World& world) {
    bsp::Queue<int> queue(world);
    bsp::Var<int> cell(world, -1);
    queue.send(world.next_rank(), world.rank());
    world.sync();
    cell.put(world.next_rank(), world.rank());
    environment.spawn([](World& inner) { EXPECT_EQ(count_ranks(inner), size()); });
    environment.spawn(1, [](World& inner) { EXPECT_EQ(count_ranks(inner), 1); });
    environment.open().close();
    EXPECT_TRUE(std::ranges::equal(queue.receive(), std::vector{world.prev_rank()}));
    EXPECT_EQ(cell.value(), -1);
    world.sync();
    EXPECT_EQ(cell.value(), world.prev_rank());
  });
}

TEST_ON_RANKS(InnerSpawn, IsAnErrorUnlessAllRanksCallIt) {
  if (size() == 1) GTEST_SKIP() << "needs a rank that does not";
  bsp::Environment environment = make_environment();
  const auto spawns = [&](World& world) {
    if (world.rank() == 0) environment.spawn(count_ranks);
  };
  const auto opens = [&](World& world) {
    if (world.rank() == 0) environment.open().close();
  };
  const auto fails_with = [](const char* cause) {
    return testing::ThrowsMessage<bsp::Error>(testing::HasSubstr(cause));
  };
  EXPECT_THAT([&] { environment.spawn(spawns); }, fails_with("rank 0 is in Environment::spawn"));
  EXPECT_THAT([&] { environment.spawn(opens); }, fails_with("rank 0 is in Environment::open"));
  EXPECT_THAT([&] { environment.spawn(1, spawns); }, fails_with("inside a block on 1"));
  environment.spawn([](World& world) { EXPECT_EQ(count_ranks(world), size()); });
}

TEST_ON_RANKS(Spawn, RequestsThatTheBlocksEndOvertakesAreHarmless) {
  const bsp::Ledger ledger = recorded([](World& world) {
    bsp::Array<double> array(world, 4);
    std::vector<double> local(4);
    const auto future = array.get(world.next_rank(), 0);
    array.put(world.next_rank(), 0, local);
  });
  ASSERT_EQ(ledger.supersteps.size(), 1);
  EXPECT_EQ(ledger.supersteps[0].h, size() == 1 ? 0 : 4);
}

TEST_ON_RANKS(Spawn, ARequestThatTheCallerWouldMissIsAMistakeAtTheBlocksEnd) {
  std::vector<double> result(4);
  const std::vector<double> values(4, 1);
  const auto failure_after = [&](auto request) {
    return failure_of([&](World& world) {
      // As for a gather: the caller's memory is on one rank alone.
      auto array = world.rank() == 0 ? bsp::Array<double>(world, std::span(result))
                                     : bsp::Array<double>(world, 4);
      if (world.rank() == world.size() - 1) request(array);
    });
  };
  using testing::ContainsRegex;
  const auto lost_put =
      ContainsRegex("put to rank 0 would be lost.* array made at .*; sync before");
  EXPECT_THAT(failure_after([&](auto& array) { array.put(0, 0, values); }), lost_put);
  EXPECT_THAT(failure_after([&](auto& array) { array.accumulate(0, 1, 2.0); }), lost_put);
  EXPECT_THAT(failure_after([&](auto& array) { array.put_unbuffered(0, 0, values); }), lost_put);
  EXPECT_THAT(failure_after([&](auto& array) { array.get(0, 0, result[0]); }),
              ContainsRegex("get from rank 0 would be lost"));
  EXPECT_THAT(failure_of([&](World& world) {
                World group = world.split(0);
                bsp::Array<double> array(group, std::span(result));
                if (world.rank() == 0) array.put(0, 0, values);
              }),
              ContainsRegex("destroys that World before a sync has delivered its requests"));
}

TEST_ON_RANKS(Spawn, AConstructorThatThrowsLeavesNoTrace) {
  on_all_ranks([](World& world) {
    constexpr std::size_t too_many = std::size_t{1} << 62;
    if (world.rank() == world.size() - 1) {
      const auto too_large = bsp::Distribution::block(too_many, world.size());
      EXPECT_THROW(bsp::Array<double>(world, too_many), bsp::UsageError);
      using Wide = std::array<double, 64>;
      EXPECT_THROW(bsp::DistributedArray<Wide>(world, too_large), bsp::UsageError);
      EXPECT_THROW(bsp::Halo(world, bsp::Distribution::block(4, world.size()), std::vector{4}),
                   bsp::UsageError);
    }
    bsp::Array<int> array(world, 1);
    array.put(world.next_rank(), 0, 7);
    world.sync();
    EXPECT_EQ(array[0], 7);
  });
}

TEST_ON_RANKS(Attach, AForkedChildHasItsOwnCopyOfALongArray) {
  on_all_ranks([](World& world) {
    std::optional<bsp::Array<int>> array(std::in_place, world, 100'000);
    const std::span<int> values = array->span();
    std::ranges::fill(values, 1);
    std::array<int, 2> gate{};
    EXPECT_EQ(pipe(gate.data()), 0);
    const pid_t child = fork();
    if (child == 0) {
      char go = 0;
      const bool saw_snapshot = read(gate[0], &go, 1) == 1 && values.back() == 1;
      values[0] = 3;
      array.reset();
      _exit(saw_snapshot ? 0 : 1);
    }
    std::ranges::fill(values, 2);
    int status = -1;
    EXPECT_EQ(write(gate[1], "x", 1), 1);
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
    EXPECT_EQ(std::ranges::count(values, 2), values.size());
    for (const int end : gate) close(end);
  });
}

TEST_ON_RANKS(Context, ContainersSurviveFromRunToRunAndPastClose) {
  bsp::Context context = make_environment().open();
  bsp::Array<int> counter(context.world(), 1);
  for (int run = 1; run <= 3; ++run) {
    context.run([&](World& world) { counter.accumulate(world.next_rank(), 0, 1); });
    EXPECT_EQ(counter[0], run);
  }
  context.close();
  context.close();
  EXPECT_EQ(counter[0], 3);
  EXPECT_THROW(counter.accumulate(context.world().next_rank(), 0, 1), bsp::UsageError);
  EXPECT_THROW(context.run(count_ranks), bsp::UsageError);
}

TEST_ON_RANKS(Context, TwoCanBeOpenAtOnce) {
  bsp::Environment environment = make_environment();
  bsp::Context first = environment.open();
  bsp::Context second = environment.open();
  bsp::Var<int> cell(first.world());
  cell.put(first.world().next_rank(), 1);
  second.run(count_ranks);
  EXPECT_EQ(cell.value(), 0);
  first.run(count_ranks);
  EXPECT_EQ(cell.value(), 1);
}

TEST_ON_RANKS(Context, DroppedAfterAFaultOnOneRankDoesNotHangTheNext) {
  bsp::Environment environment = make_environment();
  {
    bsp::Context context = environment.open();
    bsp::Array<int> array(context.world(), 1);
    array.put(0, 1, 0);
    if (rank() == 0) {
      EXPECT_THROW(context.world().sync(), bsp::UsageError);
    } else {
      context.world().sync();
    }
  }
  environment.spawn([](World& world) { EXPECT_EQ(count_ranks(world), size()); });
}

TEST_ON_RANKS(Context, StaysFailed) {
  bsp::Context context = make_environment().open();
  EXPECT_THROW(context.run([](World& world) {
    if (world.rank() == 0) world.abort("broken");
  }),
               bsp::Error);
  bool ran = false;
  EXPECT_THROW(context.run([&](World&) { ran = true; }), bsp::Error);
  EXPECT_FALSE(ran);
}

TEST_ON_RANKS(Attach, WorksOnDisjointCommunicatorsAtOnce) {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank() % 2, 0, &half);
  bsp::attach(half, {.ledger = ""}).spawn([](World& world) {
    EXPECT_EQ(count_ranks(world), (size() + 1 - (rank() % 2)) / 2);
  });
  MPI_Comm_free(&half);
  EXPECT_THROW((void)bsp::attach(MPI_COMM_NULL), bsp::UsageError);
}

TEST_ON_RANKS(Spawn, RunsAThousandTimesOnAllRanksAndOnSome) {
  bsp::Environment environment = make_environment();
  for (int turn = size() > 4 ? 950 : 0; turn < 1000; ++turn) {
    const int p = turn < 970 ? size() : std::max(1, size() - (turn / 5 % 3));
    environment.spawn(p, [&](World& world) { EXPECT_EQ(count_ranks(world), p); });
  }
}

TEST_ON_RANKS(Spawn, EnvironmentsInTurnKeepEachOthersLedgers) {
  const std::string path = shared_path("run.jsonl");
  for (const char* label : {"first", "second", "third"})
    make_environment(path).spawn([&](World& world) { world.sync(label); });
  for (const auto& [name, label] :
       {std::pair("run.jsonl", "first"), {"run.2.jsonl", "second"}, {"run.3.jsonl", "third"}})
    EXPECT_EQ(bsp::Ledger::load(shared_path(name)).supersteps.at(0).label, label);
  barrier();
}

TEST_ON_RANKS(Attach, AGroupGivesACommunicatorInItsOrder) {
  on_all_ranks([](World& world) {
    World group = world.split(world.rank() % 2, -world.rank());
    MPI_Comm communicator = bsp::mpi_communicator(group);
    int first = world.rank();
    MPI_Bcast(&first, 1, MPI_INT, 0, communicator);
    EXPECT_EQ(first, bsp::broadcast(group, world.rank()));
    MPI_Comm_free(&communicator);
  });
}

TEST_ON_RANKS(Attach, NeitherMatchesNorStallsTheHostsMessages) {
  std::vector<int> inbox(1 << 18);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(inbox.data(), 1 << 18, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
  on_all_ranks([](World& world) {
    // A long send ends only if its receiver keeps MPI going while it waits in the sync.
    const std::vector message(1 << 18, 7);
    for (int sender = 0; sender < world.size(); ++sender) {
      if (sender == rank())
        MPI_Send(message.data(), 1 << 18, MPI_INT, world.next_rank(), 0, MPI_COMM_WORLD);
      world.sync();
    }
  });
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT_EQ(inbox.back(), 7);
}

}  // namespace
