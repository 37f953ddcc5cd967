#pragma once

/// \file
/// The main header of bsp, a runtime for bulk-synchronous parallel (BSP) programs. Link to
/// `bsp::runtime`.
///
///     bsp::Environment env(argc, argv);
///     env.spawn([](bsp::World& world) {
///       const int sum = bsp::all_reduce(world, world.rank(), std::plus<>());
///       world.log_once("the ranks add up to ", sum);
///     });
///
/// All p ranks run the same block, as a sequence of supersteps. In a superstep a rank computes on
/// its own data and issues requests (puts, gets and messages) on Var, Array and Queue containers.
/// `World::sync` ends the superstep: it is a barrier, and it carries out the requests. A call is
/// "collective" if every rank of the World must make it, in the same order.
///
/// A superstep costs `w / r + g h + l` seconds. Here w is the most flops that any rank does, and h
/// the most words of 8 bytes that any rank sends or receives; r (flop/s), g (seconds per word) and
/// l (seconds per barrier) describe the machine. A cost of "n bytes towards h" means that a call
/// adds n bytes to what one rank sends and another receives. Data that stays on its rank is not
/// counted. The "ledger" is the optional file that records w, h and times for each superstep.
///
/// Read runtime/environment.hpp, runtime/world.hpp and runtime/array.hpp first. The headers in
/// `checkpoint/`, `cost/`, `gpu/`, `interop/`, `probe/` and `report/` must be included separately,
/// since they would slow every compile.

// For the usual operations of a reduction, such as std::ranges::max and std::plus.
#include <algorithm>
#include <functional>

#include <bsp/collectives/broadcast.hpp>
#include <bsp/collectives/exchange.hpp>
#include <bsp/collectives/reduce.hpp>
#include <bsp/core/error.hpp>
#include <bsp/core/time.hpp>
#include <bsp/core/version.hpp>
#include <bsp/distribution/distributed_array.hpp>
#include <bsp/distribution/halo.hpp>
#include <bsp/grid/grid.hpp>
#include <bsp/particles/migrate.hpp>
#include <bsp/particles/particles.hpp>
#include <bsp/runtime/array.hpp>
#include <bsp/runtime/environment.hpp>
#include <bsp/runtime/queue.hpp>
#include <bsp/runtime/var.hpp>
