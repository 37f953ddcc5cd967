#include <bsp/bsp.hpp>
#include <bsp/interop/mpi.hpp>

#include "bench/cases.hpp"

namespace apps::bench {
namespace {

/// A case that times a spawn on all ranks except `idle_count` of them.
auto spawns(int idle_count) {
  return [idle_count](bsp::World& outer, const Plan& plan) {
    bsp::Environment environment = bsp::attach(MPI_COMM_WORLD, {.ledger = ""});
    const int p = std::max(1, outer.size() - idle_count);
    const auto spawn = [&] {
      environment.spawn(p, [](bsp::World& world) {
        bsp::Var<int> cell(world, -1);
        cell.put(world.next_rank(), world.rank());
        world.sync();
        if (cell.value() != world.prev_rank()) world.abort("wrong data after a spawn");
      });
    };
    return compare(plan,
                   {repeating(spawn), repeating([] { check_mpi(MPI_Barrier(MPI_COMM_WORLD)); })});
  };
}

}  // namespace

std::vector<Case> embedding_cases() {
  return {{"a spawn with one put", {.added_seconds = 50e-6}, spawns(0)},
          {"a spawn with one rank idle", {.added_seconds = 50e-6}, spawns(1)}};
}

}  // namespace apps::bench
