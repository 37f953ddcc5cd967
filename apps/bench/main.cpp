#include <fmt/format.h>

#include <bsp/bsp.hpp>
#include <bsp/interop/mpi.hpp>
#include <bsp/report/table.hpp>

#include "bench/cases.hpp"
#include "common/application.hpp"

namespace {

using namespace apps;
using bsp::report::format_seconds;

struct Arguments {
  double seconds = 0.5;
  std::string only;

  [[nodiscard]] bool wants(const std::string& name) const {
    return name.find(only) != std::string::npos;
  }
};

/// Returns whether any of the cases was wanted.
bool run_table(bsp::World& world, const Arguments& arguments, const char* title,
               const std::vector<bench::Case>& cases) {
  bsp::report::Table table(
      {fmt::format("{}, p = {}", title, world.size()), "bsp", "MPI", "ratio", "goal"});
  bool has_rows = false;
  for (const bench::Case& test : cases) {
    if (!arguments.wants(test.name) && arguments.only != title) continue;
    const auto [ours, mpi] = test.run(world, arguments.seconds);
    table.add({test.name, format_seconds(ours), format_seconds(mpi),
               fmt::format("{:.2f}", ours / mpi), fmt::format("{:.2f}", test.goal)});
    has_rows = true;
  }
  if (has_rows) world.log_once(table.text());
  return has_rows;
}

void run(bsp::World& world, const Arguments& arguments) {
  bool has_rows = run_table(world, arguments, "supersteps", bench::superstep_cases());
  has_rows |= run_table(world, arguments, "collectives", bench::collective_cases());
  has_rows |= run_table(world, arguments, "applications", bench::sorting_cases());
  if (arguments.wants("recording")) {
    world.log_once(bench::recording_table(arguments.seconds));
  } else if (!has_rows) {
    throw Refusal("no case has '" + arguments.only + "' in its name");
  }
  world.log_once("Medians of interleaved batches. The goals are for 2 ranks on one node.");
}

}  // namespace

int main(int argc, char** argv) {
  Arguments arguments;
  CommandLine line("bsp-bench", "Times bsp beside hand-written MPI. Run it under mpirun.");
  line.positive("--seconds", arguments.seconds, "The time for each case");
  line.text("--only", arguments.only,
            "Run the table with this title, or the cases with it in their name");

  // bsp would start MPI with support for threads, whose locks hand-written code need not pay for.
  if (MPI_Init(&argc, &argv) != MPI_SUCCESS) return exit_failed;
  int status = exit_failed;
  try {
    bsp::Environment environment = bsp::attach(MPI_COMM_WORLD, {.ledger = ""});
    const auto early = line.parse(argc, argv, environment.rank() == 0);
    status = early ? *early : run_block(environment, line.name(), [&](bsp::World& world) {
      run(world, arguments);
    });
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bsp-bench: %s\n", error.what());
  }
  return MPI_Finalize() == MPI_SUCCESS ? status : exit_failed;
}
