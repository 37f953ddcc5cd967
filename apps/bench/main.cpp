#include <algorithm>

#include <fmt/format.h>

#include <bsp/bsp.hpp>
#include <bsp/interop/mpi.hpp>

#include "bench/cases.hpp"
#include "bench/results.hpp"
#include "common/application.hpp"

namespace {

using namespace apps;
using bench::Case;

struct Arguments {
  double seconds = 0.5;
  std::int64_t batch = -1;
  std::int64_t rounds = 5;
  std::vector<std::string> only;
  bool mpi_only = false;
  bool json = false;

  [[nodiscard]] bench::Plan plan() const {
    const auto narrow = [](std::int64_t value) {
      return static_cast<int>(std::clamp<std::int64_t>(value, 0, 1 << 30));
    };
    return {batch > 0 ? 0 : seconds, narrow(batch), narrow(rounds), !mpi_only};
  }
};

std::vector<Case> joined(std::initializer_list<std::vector<Case>> parts) {
  std::vector<Case> all;
  for (const auto& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

std::vector<bench::Suite> all_suites() {
  using namespace bench;
  return {{"supersteps", "MPI", joined({word_cases(), scattered_cases(), block_cases()})},
          {"patterns", "MPI", pattern_cases()},
          {"halos", "best MPI", halo_cases()},
          {"grids", "best MPI", grid_cases()},
          {"checkpoints", "plain file", checkpoint_cases()},
          {"overlap", "beside", overlap_cases()},
          {"alternating", "one array", alternating_cases()},
          {"collectives", "MPI", collective_cases()},
          {"applications", "MPI", joined({sorting_cases(), solver_cases(), heat_cases()})},
          {"recording", "without", recording_cases()},
          {"embedding", "MPI_Barrier", embedding_cases()},
          {"BSPlib", "in C++", bsplib_cases()}};
}

void keep_wanted(std::vector<bench::Suite>& suites, const std::vector<std::string>& only) {
  if (only.empty()) return;
  std::vector<std::string> unmatched = only;
  for (bench::Suite& suite : suites) {
    std::erase_if(suite.cases, [&](const Case& test) {
      const auto matches = [&](const std::string& text) {
        return text == suite.title || test.name.find(text) != std::string::npos;
      };
      std::erase_if(unmatched, matches);
      return std::ranges::none_of(only, matches);
    });
  }
  if (!unmatched.empty()) throw Refusal("no case has '" + unmatched[0] + "' in its name");
  std::erase_if(suites, [](const bench::Suite& suite) { return suite.cases.empty(); });
}

void run(bsp::World& world, const Arguments& arguments) {
  std::vector<bench::Suite> suites = all_suites();
  keep_wanted(suites, arguments.only);
  const auto setting = bench::Setting::of_this_job();
  std::vector<bench::SuiteResults> results;
  for (const bench::Suite& suite : suites) {
    auto& rows = results.emplace_back(bench::SuiteResults{&suite, {}}).results;
    for (const Case& test : suite.cases) rows.push_back({&test, test.run(world, arguments.plan())});
    if (!arguments.json) world.log_once(as_table(setting, results.back()));
  }
  world.log_once(arguments.json
                     ? as_json(setting, results)
                     : fmt::format("Medians of interleaved batches: p = {} on {} node{}, {}.",
                                   setting.ranks, setting.nodes, setting.nodes == 1 ? "" : "s",
                                   setting.mpi));
}

}  // namespace

int main(int argc, char** argv) {
  Arguments arguments;
  CommandLine line("bsp-bench", "Time bsp's operations beside hand-written MPI");
  line.seconds("--seconds", arguments.seconds, "The time for each case");
  line.texts(
      "--only TEXT", arguments.only,
      "Run only the table with this title, or the cases with TEXT in their name; may be repeated");
  line.whole("--rounds", arguments.rounds, 1, "Time at least N batches of bsp and of its baseline");
  line.whole("--batch", arguments.batch, 1,
             "Time exactly --rounds batches of N operations, as suits a simulator");
  line.flag("--mpi-only", arguments.mpi_only, "Leave out Boost.MPI and one-sided MPI");
  line.flag("--json", arguments.json, "Print the results as JSON");
  line.example("Time an empty superstep beside MPI_Barrier",
               "mpirun -np 2 bsp-bench --only empty --seconds 0.1");
  if (line.print_definition_if_asked(argc, argv))
    return check_standard_output(line.name(), exit_done);

  // bsp would initialise MPI with thread support, whose locks would slow the hand-written baseline.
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
