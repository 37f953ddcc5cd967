#include <fmt/format.h>

#include <bsp/bsp.hpp>
#include <bsp/report/table.hpp>

#include "cg/problem.hpp"
#include "cg/solver.hpp"
#include "common/application.hpp"
#include "common/result.hpp"
#include "io/output.hpp"

namespace {

using namespace apps;

struct Arguments {
  std::string matrix;
  std::int64_t poisson = -1;
  std::string rhs;
  cg::Stopping stopping;
  std::string output;
  bool gpu = false;
  bool json = false;
};

void check(const Arguments& arguments) {
  constexpr std::int64_t largest_side = 1'000'000'000;
  if (arguments.matrix.empty() == (arguments.poisson < 0)) {
    throw WrongUsage("give either a Matrix Market file or --poisson N; --help has the options");
  }
  if (arguments.poisson > largest_side) throw WrongUsage("--poisson must be at most 1e9");
}

struct System {
  cg::Matrix matrix;
  Eigen::VectorXd b;
  std::int64_t nonzeros;
};

System set_up(bsp::World& world, const Arguments& arguments) {
  const auto phase = world.phase("setup");
  System system{.matrix = arguments.matrix.empty() ? cg::poisson_matrix(world, arguments.poisson)
                                                   : cg::load_matrix(world, arguments.matrix),
                .b = {},
                .nonzeros = 0};
  const cg::Matrix& matrix = system.matrix;
  system.b = arguments.rhs.empty() ? cg::row_sums(matrix)
                                   : cg::load_vector(world, arguments.rhs, matrix.rows);
  system.nonzeros = bsp::all_reduce(world, matrix.local.nonZeros(), std::plus{}, "count");
  world.parameter("n", static_cast<double>(matrix.rows.n));
  world.parameter("nonzeros", static_cast<double>(system.nonzeros));
  return system;
}

std::string why_not_converged(const cg::Solution& solution, const cg::Stopping& stopping,
                              std::int64_t n) {
  if (solution.has_stagnated) {
    return fmt::format(
        "no convergence: the residual has not halved in the last {} iterations, so the matrix is "
        "singular or nearly so; raise --tol, or give --max-iterations to go on regardless",
        stopping.most_iterations_without_progress(n));
  }
  if (solution.iterations == stopping.max_iterations) {
    return fmt::format("no convergence in {} iterations; raise --max-iterations or --tol",
                       solution.iterations);
  }
  return solution.relative_residual < 1
             ? "no convergence: rounding keeps the residual above --tol; raise it"
             : "no convergence: the residual has grown, so the matrix is singular or nearly so";
}

void run(bsp::World& world, const Arguments& arguments) {
  io::SharedOutput output(world, arguments.output, {arguments.matrix, arguments.rhs});
  const System system = set_up(world, arguments);
  const std::int64_t n = system.matrix.rows.n;
  // If all rows sum to 0, the default b is 0, and x = 0 would be accepted as a solution.
  if (arguments.rhs.empty() &&
      bsp::all_reduce(world, system.b.isZero(0), std::logical_and{}, "check")) {
    throw Refusal("the matrix is not positive definite: all its rows sum to 0, so it is singular");
  }
  const cg::Stopping& stopping = arguments.stopping;

  cg::Solution solution;
  const double seconds = timed_phase(world, "solve", [&] {
    solution = cg::solve(world, system.matrix, system.b, stopping, processor_for(arguments.gpu));
  });
  if (output.is_wanted())
    io::write_vector(world, output, n, std::span(solution.x.data(), solution.x.size()));
  print_result(world, arguments.json,
               {{"n", n},
                {"nonzeros", system.nonzeros},
                {"iterations", solution.iterations},
                {"relative_residual", solution.relative_residual},
                {"converged", solution.converged},
                {"seconds", seconds}},
               fmt::format("{} unknowns, {} non-zeros, p = {}\n{} after {} iterations and {}: "
                           "relative residual {:.2e}",
                           n, system.nonzeros, world.size(),
                           solution.converged ? "Converged" : "Not converged", solution.iterations,
                           bsp::report::format_seconds(seconds), solution.relative_residual));
  if (solution.converged) return;
  throw Refusal(why_not_converged(solution, stopping, n));
}

}  // namespace

int main(int argc, char** argv) {
  Arguments arguments;
  CommandLine line("bsp-cg", "Solve A x = b by Jacobi-preconditioned conjugate gradients");
  line.text("MATRIX", arguments.matrix,
            "A, a symmetric positive definite matrix in a Matrix Market file");
  line.whole("--poisson", arguments.poisson, 1,
             "In place of a file, take the five-point Laplacian of an N x N grid");
  line.text("--rhs FILE", arguments.rhs,
            "Read b from this Matrix Market file (default: A times a vector of ones)");
  line.positive("--tol", arguments.stopping.tolerance,
                "Stop at this relative residual, |b - A x| / |b|");
  line.whole("--max-iterations", arguments.stopping.max_iterations, 0,
             "Stop after N iterations (default: when the residual no longer falls)");
  line.text("-o,--output FILE", arguments.output, "Write x to this Matrix Market file");
  line.flag("--gpu", arguments.gpu, gpu_flag_help);
  line.flag("--json", arguments.json, "Print the result as JSON");
  line.example("Solve a built-in problem", "mpirun -np 2 bsp-cg --poisson 64");
  line.example("Solve a system from a file, and save the solution",
               "mpirun -np 2 bsp-cg matrix.mtx -o x.mtx");
  return run_application(line, argc, argv,
                         {.check = [&] { check(arguments); },
                          .block = [&](bsp::World& world) { run(world, arguments); }});
}
