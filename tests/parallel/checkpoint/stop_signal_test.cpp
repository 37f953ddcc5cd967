#include <csignal>

#include <bsp/checkpoint/stop_signal.hpp>

#include "support/parallel.hpp"

namespace {

using bsp::World;

class StopSignalsInAHost : public test::ParallelOverMpi {};

TEST_ON_RANKS(StopSignalsInAHost, ReachAllRanksAndLeaveTheHostItsHandler) {
  static volatile std::sig_atomic_t host_calls = 0;
  const auto host_handler = [](int) { host_calls = host_calls + 1; };
  const auto earlier = std::signal(SIGTERM, host_handler);
  on_all_ranks([](World& world) {
    bsp::StopSignal stop(world);
    EXPECT_FALSE(stop.has_arrived());
    EXPECT_EQ(bsp::StopSignal::exit_status(), 0);
    if (world.rank() == world.size() - 1) std::raise(SIGTERM);
    EXPECT_TRUE(stop.has_arrived());
    EXPECT_EQ(bsp::StopSignal::exit_status(), 75);
  });
  EXPECT_EQ(host_calls, rank() == size() - 1 ? 1 : 0);
  EXPECT_EQ(std::signal(SIGTERM, earlier), +host_handler);
  on_all_ranks([](World& world) { EXPECT_FALSE(bsp::StopSignal(world).has_arrived()); });
}

}  // namespace
