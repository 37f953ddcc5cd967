#include <bit>

#include <mpi.h>

#include "support/parallel.hpp"

namespace {

int sent_count = 0;
int open_request_count = 0;

}  // namespace

// MPI's profiling interface lets a program stand in for its calls.
// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
int MPI_Isend(const void* data, int count, MPI_Datatype type, int target, int tag,
              MPI_Comm communicator, MPI_Request* request) {
  ++sent_count;
  ++open_request_count;
  return PMPI_Isend(data, count, type, target, tag, communicator, request);
}

int MPI_Issend(const void* data, int count, MPI_Datatype type, int target, int tag,
               MPI_Comm communicator, MPI_Request* request) {
  ++sent_count;
  ++open_request_count;
  return PMPI_Issend(data, count, type, target, tag, communicator, request);
}

int MPI_Irecv(void* data, int count, MPI_Datatype type, int source, int tag, MPI_Comm communicator,
              MPI_Request* request) {
  ++open_request_count;
  return PMPI_Irecv(data, count, type, source, tag, communicator, request);
}

int MPI_Waitall(int count, MPI_Request* requests, MPI_Status* statuses) {
  open_request_count -= count;
  return PMPI_Waitall(count, requests, statuses);
}

int MPI_Test(MPI_Request* request, int* is_done, MPI_Status* status) {
  const bool was_open = *request != MPI_REQUEST_NULL;
  const int result = PMPI_Test(request, is_done, status);
  if (was_open && *is_done != 0) --open_request_count;
  return result;
}

int MPI_Testall(int count, MPI_Request* requests, int* are_done, MPI_Status* statuses) {
  const int result = PMPI_Testall(count, requests, are_done, statuses);
  if (*are_done != 0) open_request_count -= count;
  return result;
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

namespace {

using bsp::World;

class Network : public test::ParallelOverMpi {
 protected:
  void SetUp() override {
    ParallelOverMpi::SetUp();
    if (has_low_limits()) GTEST_SKIP() << "these limits cut every message up";
  }

  /// Of all ranks together.
  static int messages_in(bsp::Block superstep) {
    int count = 0;
    on_all_ranks([&](World& world) {
      const int before = sent_count;
      superstep(world);
      count = sent_count - before;
    });
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return count;
  }

  static int one_for_each_node_and_round() {
    const int nodes = node_count();
    return nodes * static_cast<int>(std::bit_width(static_cast<unsigned>(nodes - 1)));
  }
};

TEST_ON_RANKS(Network, TheBarrierCrossesItOncePerNodeAndRound) {
  EXPECT_EQ(messages_in([](World& world) { world.sync(); }), one_for_each_node_and_round());
}

TEST_ON_RANKS(Network, NoRequestOutlastsItsSuperstep) {
  on_all_ranks([](World& world) {
    const int before = open_request_count;
    bsp::Array<char> array(world, 5'000'000);
    std::vector<char> values(array.size());
    for (std::size_t size = 1; size < values.size(); size *= 3) {
      array.put(world.next_rank(), 0, std::span(values).first(size));
      array.get_unbuffered(world.prev_rank(), 0, std::span(values).first(size));
      world.sync();
      EXPECT_EQ(open_request_count, before) << size;
    }
  });
}

TEST_ON_RANKS(Network, TinyPayloadsOfAllRanksRideOnTheBarrier) {
  const int count = messages_in([](World& world) {
    bsp::Array<int> cells(world, world.size());
    for (int rank = 0; rank < world.size(); ++rank) cells.put(rank, world.rank(), 1);
    EXPECT_EQ(bsp::all_reduce(world, 1, std::plus{}), world.size());
    EXPECT_THAT(cells.span(), testing::Each(1));
  });
  EXPECT_EQ(count, one_for_each_node_and_round());
}

}  // namespace
