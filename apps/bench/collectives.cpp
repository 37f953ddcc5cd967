#include <algorithm>
#include <numeric>

#include <mpi.h>

#include <bsp/bsp.hpp>

#include "bench/cases.hpp"

namespace apps::bench {
namespace {

/// The buffers of a collective. Each rank contributes `count` doubles, or sends that many to each
/// rank.
struct Buffers {
  Buffers(const bsp::World& world, int elements)
      : count(elements),
        one(count),
        all(count * static_cast<std::size_t>(world.size())),
        other(all.size()) {
    std::iota(one.begin(), one.end(), world.rank());
    std::iota(all.begin(), all.end(), 1000 * world.rank());
  }
  bool operator==(const Buffers&) const = default;

  int count;
  std::vector<double> one;
  std::vector<double> all;
  std::vector<double> other;
};

struct Collective {
  const char* name;
  /// MPI's rooted collectives let ranks return early, while bsp's synchronise. A barrier after the
  /// MPI call makes the two comparable.
  bool adds_barrier;
  void (*ours)(bsp::World&, Buffers&);
  int (*mpi)(int rank, Buffers&);
};

// The reductions take the maximum, which cannot overflow when it is repeated in place.
std::vector<Collective> collectives() {
  using bsp::World;
  using std::ranges::max;
  return {
      {"broadcast", true, [](World& world, Buffers& b) { bsp::broadcast(world, b.one); },
       [](int, Buffers& b) {
         return MPI_Bcast(b.one.data(), b.count, MPI_DOUBLE, 0, MPI_COMM_WORLD);
       }},
      {"all_reduce", false, [](World& world, Buffers& b) { bsp::all_reduce(world, b.one, max); },
       [](int, Buffers& b) {
         return MPI_Allreduce(MPI_IN_PLACE, b.one.data(), b.count, MPI_DOUBLE, MPI_MAX,
                              MPI_COMM_WORLD);
       }},
      {"reduce", true, [](World& world, Buffers& b) { bsp::reduce(world, b.one, max); },
       [](int rank, Buffers& b) {
         return MPI_Reduce(rank == 0 ? MPI_IN_PLACE : b.one.data(), b.one.data(), b.count,
                           MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
       }},
      {"inclusive_scan", false,
       [](World& world, Buffers& b) { bsp::inclusive_scan(world, b.one, max); },
       [](int, Buffers& b) {
         return MPI_Scan(MPI_IN_PLACE, b.one.data(), b.count, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
       }},
      {"exclusive_scan", false,
       [](World& world, Buffers& b) { bsp::exclusive_scan(world, b.one, 0, max); },
       [](int rank, Buffers& b) {
         const int result =
             MPI_Exscan(MPI_IN_PLACE, b.one.data(), b.count, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
         // MPI leaves rank 0's result undefined.
         if (rank == 0) std::ranges::fill(b.one, 0);
         return result;
       }},
      {"all_gather", false, [](World& world, Buffers& b) { bsp::all_gather(world, b.one, b.all); },
       [](int, Buffers& b) {
         return MPI_Allgather(b.one.data(), b.count, MPI_DOUBLE, b.all.data(), b.count, MPI_DOUBLE,
                              MPI_COMM_WORLD);
       }},
      {"gather", true, [](World& world, Buffers& b) { bsp::gather(world, b.one, b.all); },
       [](int, Buffers& b) {
         return MPI_Gather(b.one.data(), b.count, MPI_DOUBLE, b.all.data(), b.count, MPI_DOUBLE, 0,
                           MPI_COMM_WORLD);
       }},
      {"scatter", true, [](World& world, Buffers& b) { bsp::scatter(world, b.all, b.one); },
       [](int, Buffers& b) {
         return MPI_Scatter(b.all.data(), b.count, MPI_DOUBLE, b.one.data(), b.count, MPI_DOUBLE, 0,
                            MPI_COMM_WORLD);
       }},
      {"all_to_all", false,
       [](World& world, Buffers& b) { bsp::all_to_all(world, b.all, b.other); },
       [](int, Buffers& b) {
         return MPI_Alltoall(b.all.data(), b.count, MPI_DOUBLE, b.other.data(), b.count, MPI_DOUBLE,
                             MPI_COMM_WORLD);
       }}};
}

Comparison time_collective(bsp::World& world, const Collective& collective, int count,
                           const Plan& plan) {
  Buffers buffers(world, count);
  const auto run_mpi = [&](Buffers& on) {
    check_mpi(collective.mpi(world.rank(), on));
    if (collective.adds_barrier) check_mpi(MPI_Barrier(MPI_COMM_WORLD));
  };
  {
    Buffers expected = buffers;
    run_mpi(expected);
    collective.ours(world, buffers);
    require_correct(buffers == expected, collective.name);
  }
  // Both are timed on the same buffers, since page placement can halve or double a copy's time.
  return compare(plan, {repeating([&] { collective.ours(world, buffers); }),
                        repeating([&] { run_mpi(buffers); })});
}

}  // namespace

std::vector<Case> collective_cases() {
  std::vector<Case> cases;
  for (const Collective& collective : collectives()) {
    for (const auto& size : {std::pair(", 8 B", 1), {", 8 KiB", 1 << 10}, {", 8 MiB", 1 << 20}}) {
      cases.push_back({std::string(collective.name) + size.first,
                       {.node = 1.1},
                       [=](bsp::World& world, const Plan& plan) {
                         return time_collective(world, collective, size.second, plan);
                       }});
    }
  }
  return cases;
}

}  // namespace apps::bench
