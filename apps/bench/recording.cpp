#include <filesystem>

#include <fmt/format.h>
#include <unistd.h>

#include <bsp/bsp.hpp>
#include <bsp/interop/mpi.hpp>
#include <bsp/report/table.hpp>

#include "bench/cases.hpp"
#include "bench/timing.hpp"
#include "cg/problem.hpp"
#include "cg/solver.hpp"

namespace apps::bench {
namespace {

using bsp::report::format_seconds;

/// Runs `compare` with two Worlds on the same ranks, of which the second records to a real file.
void with_plain_and_recorded(bsp::FunctionRef<void(bsp::World&, bsp::World&)> compare) {
  const auto path =
      std::filesystem::temp_directory_path() / fmt::format("bsp-bench-{}.jsonl", getpid());
  bsp::Environment recording = bsp::attach(MPI_COMM_WORLD, {.ledger = path});
  std::filesystem::remove(path);
  bsp::attach(MPI_COMM_WORLD, {.ledger = ""}).spawn([&](bsp::World& plain) {
    recording.spawn([&](bsp::World& recorded) { compare(plain, recorded); });
  });
}

/// The ledger is written every 1,024 supersteps. So the median of much shorter batches leaves the
/// writing out, and batches of a multiple of that length take it in.
std::vector<std::string> superstep_row(const char* name, int batch, double goal_seconds,
                                       double seconds) {
  std::vector<double> medians;
  with_plain_and_recorded([&](bsp::World& plain, bsp::World& recorded) {
    bsp::Var<double> plain_word(plain);
    bsp::Var<double> recorded_word(recorded);
    const auto superstep = [](bsp::World& world, bsp::Var<double>& word) {
      return repeating([&] {
        word.put(world.next_rank(), world.rank());
        world.work(1);
        world.sync("one word");
      });
    };
    medians = median_seconds({superstep(plain, plain_word), superstep(recorded, recorded_word)},
                             {seconds, batch});
    require_correct(recorded_word.value() == recorded.prev_rank(), "recorded puts");
  });
  return {name, format_seconds(medians[1]), format_seconds(medians[0]),
          format_seconds(medians[1] - medians[0]), format_seconds(goal_seconds)};
}

std::vector<std::string> solver_row(double seconds) {
  constexpr cg::Stopping stopping{.max_iterations = 20};
  std::vector<double> medians;
  with_plain_and_recorded([&](bsp::World& plain, bsp::World& recorded) {
    const cg::Matrix matrix = cg::poisson_matrix(plain, 512);
    const Eigen::VectorXd b = cg::row_sums(matrix);
    const Eigen::VectorXd expected = cg::solve(plain, matrix, b, stopping).x;
    const auto solver = [&](bsp::World& world) {
      require_correct(cg::solve(world, matrix, b, stopping).x == expected, "bsp-cg");
    };
    medians =
        median_seconds({repeating([&] { solver(plain); }), repeating([&] { solver(recorded); })},
                       {12 * seconds, 1});
  });
  return {"bsp-cg --poisson 512, 20 iterations", format_seconds(medians[1]),
          format_seconds(medians[0]),
          fmt::format("{:+.1f}%", 100 * ((medians[1] / medians[0]) - 1)), "2%"};
}

}  // namespace

std::string recording_table(double seconds) {
  bsp::report::Table table({"recording", "with", "without", "added", "goal"});
  table.add(superstep_row("1 word, without the writing", 128, 0.2e-6, seconds / 4));
  table.add(superstep_row("1 word, with the writing", 4096, 1e-6, seconds / 4));
  table.add(solver_row(seconds));
  return table.text();
}

}  // namespace apps::bench
