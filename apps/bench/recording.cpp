#include <filesystem>

#include <fmt/format.h>
#include <unistd.h>

#include <bsp/bsp.hpp>
#include <bsp/interop/mpi.hpp>

#include "bench/cases.hpp"
#include "bench/harness/timing.hpp"
#include "cg/problem.hpp"
#include "cg/solver.hpp"

namespace apps::bench {
namespace {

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

/// The ledger is written every 1,024 supersteps. So the median of much shorter batches excludes the
/// time for writing, while batches of a multiple of that length include it.
auto one_word(int batch) {
  return [batch](bsp::World&, const Plan& plan) {
    Comparison comparison{};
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
      comparison = compare({plan.seconds / 4, batch, plan.least_rounds},
                           {superstep(recorded, recorded_word), superstep(plain, plain_word)});
      require_correct(recorded_word.value() == recorded.prev_rank(), "recorded puts");
    });
    return comparison;
  };
}

Comparison twenty_iterations(bsp::World& /*world*/, const Plan& plan) {
  constexpr cg::Stopping stopping{.max_iterations = 20};
  Comparison comparison{};
  with_plain_and_recorded([&](bsp::World& plain, bsp::World& recorded) {
    const cg::Matrix matrix = cg::poisson_matrix(plain, 512);
    const Eigen::VectorXd b = cg::row_sums(matrix);
    const Eigen::VectorXd expected = cg::solve(plain, matrix, b, stopping).x;
    bool is_right = true;
    const auto solver = [&](bsp::World& world) {
      return repeating([&] {
        if (cg::solve(world, matrix, b, stopping).x != expected) is_right = false;
      });
    };
    comparison = compare(plan.one_at_a_time(12), {solver(recorded), solver(plain)});
    require_correct(is_right, "bsp-cg");
  });
  return comparison;
}

}  // namespace

std::vector<Case> recording_cases() {
  return {{"recorded word, without the writing", {.added_seconds = 0.2e-6}, one_word(128)},
          {"recorded word, with the writing", {.added_seconds = 1e-6}, one_word(4096)},
          {"recorded bsp-cg --poisson 512", {.node = 1.02}, twenty_iterations}};
}

}  // namespace apps::bench
