#include <bsp/interop/boost.hpp>
//
#include <boost/mpi/collectives/all_reduce.hpp>

#include "support/parallel.hpp"

namespace {

using BoostMpi = test::ParallelOverMpi;

TEST_ON_RANKS(BoostMpi, ACommunicatorGoesInAndOneComesBack) {
  const boost::mpi::communicator half = boost::mpi::communicator().split(rank() % 2);
  bsp::attach(half, {.ledger = ""}).spawn([&](bsp::World& world) {
    const boost::mpi::communicator back = bsp::boost_communicator(world);
    EXPECT_EQ(back.rank(), half.rank());
    EXPECT_EQ(boost::mpi::all_reduce(back, 1, std::plus<>()), half.size());
  });
}

}  // namespace
