// bsp-steps: times the shortest supersteps on whichever transport it runs on. Unlike bsp-bench it
// also runs with all ranks in one process, and so can compare BSP_RANKS with mpirun.

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include <bsp/bsp.hpp>
#include <bsp/report/table.hpp>

#include "common/application.hpp"
#include "common/result.hpp"

namespace {

using namespace apps;

/// The median time of one superstep, over several batches of at least about 10 ms.
double seconds_each(bsp::World& world, bsp::FunctionRef<void()> superstep) {
  constexpr std::size_t batch_count = 15;
  std::vector<double> samples;
  for (int count = 4; samples.size() < batch_count;) {
    world.sync();
    const double start = bsp::clock_seconds();
    for (int i = 0; i < count; ++i) superstep();
    const double seconds = bsp::broadcast(world, bsp::clock_seconds() - start);
    if (seconds < 0.01 && samples.empty()) {
      count *= 2;
    } else {
      samples.push_back(seconds / count);
    }
  }
  std::ranges::sort(samples);
  return samples[batch_count / 2];
}

void run(bsp::World& world, bool json) {
  bsp::Array<double> array(world, 1024);
  const double empty = seconds_each(world, [&] { world.sync(); });
  const double sum = seconds_each(world, [&] {
    if (bsp::all_reduce(world, 1, std::plus{}) != world.size()) world.abort("wrong sum");
  });
  const double block = seconds_each(world, [&] {
    array[0] = world.rank();
    array.put(world.next_rank(), 0, array.span());
    world.sync();
    if (array[0] != world.prev_rank()) world.abort("wrong data");
  });
  using bsp::report::format_seconds;
  print_result(world, json,
               {{"empty_seconds", empty}, {"all_reduce_seconds", sum}, {"put_seconds", block}},
               fmt::format("p = {}: empty {}, all_reduce {}, put of 8 KiB {}", world.size(),
                           format_seconds(empty), format_seconds(sum), format_seconds(block)));
}

}  // namespace

int main(int argc, char** argv) {
  bool json = false;
  CommandLine line("bsp-steps",
                   "Time the shortest supersteps, under MPI or with all ranks in one process");
  line.flag("--json", json, "Print the result as JSON");
  line.example("Time two MPI processes", "mpirun -np 2 bsp-steps");
  line.example("Time 16 ranks inside one process", "BSP_RANKS=16 bsp-steps");
  return run_application(line, argc, argv,
                         {.check = [] {}, .block = [&](bsp::World& world) { run(world, json); }});
}
