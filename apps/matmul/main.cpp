#include <cmath>

#include <fmt/format.h>

#include <bsp/bsp.hpp>
#include <bsp/report/table.hpp>

#include "common/application.hpp"
#include "common/result.hpp"
#include "matmul/summa.hpp"

namespace {

using namespace apps;

struct Arguments {
  std::int64_t size = 1024;
  bool gpu = false;
  bool json = false;
};

/// The sum of all elements of A B, computed as the dot product of A's column sums and B's row sums.
double expected_sum(bsp::World& world, std::size_t n) {
  const auto blocks = bsp::Distribution::block(n, world.size());
  double sum = 0;
  for (std::size_t k = blocks.first(world.rank()); k < blocks.first(world.rank() + 1); ++k) {
    double column_of_a = 0;
    double row_of_b = 0;
    for (std::size_t i = 0; i < n; ++i) {
      column_of_a += matmul::element_of_a(i, k);
      row_of_b += matmul::element_of_b(k, i);
    }
    sum += column_of_a * row_of_b;
  }
  return bsp::all_reduce(world, sum, std::plus{});
}

void run(bsp::World& world, const Arguments& arguments) {
  const auto n = static_cast<double>(arguments.size);
  world.parameter("n", n);
  matmul::Grid grid(world, arguments.size);
  const Eigen::MatrixXd a = grid.tile(matmul::element_of_a);
  const Eigen::MatrixXd b = grid.tile(matmul::element_of_b);
  Eigen::MatrixXd c;
  const double seconds = timed_phase(
      world, "multiply", [&] { c = matmul::multiply(grid, a, b, processor_for(arguments.gpu)); });

  const auto phase = world.phase("check");
  const double sum = bsp::all_reduce(world, c.sum(), std::plus{});
  const double norm = std::sqrt(bsp::all_reduce(world, c.squaredNorm(), std::plus{}));
  const double error = std::abs(sum - expected_sum(world, arguments.size)) / norm;
  const std::string shape = fmt::format("{}x{}", grid.rows.ranks(), grid.columns.ranks());
  print_result(
      world, arguments.json,
      {{"n", arguments.size},
       {"grid", shape},
       {"sum", sum},
       {"norm", norm},
       {"error", error},
       {"seconds", seconds}},
      fmt::format("Multiplied two matrices of order {} on a {} grid in {}, {}; the norm is {:.10g}",
                  n, shape, bsp::report::format_seconds(seconds),
                  bsp::report::format_rate(2 * n * n * n / seconds), norm));
  if (!(error < 1e-9)) throw Refusal("the product's elements do not have the sum that they must");
}

}  // namespace

int main(int argc, char** argv) {
  Arguments arguments;
  CommandLine line("bsp-matmul", "Multiply two built-in dense matrices by the SUMMA algorithm");
  line.whole("--size", arguments.size, 1, "The rows and columns of each matrix");
  line.flag("--gpu", arguments.gpu, gpu_flag_help);
  line.flag("--json", arguments.json, "Print the result as JSON");
  line.example("Multiply two matrices of order 256 on a 2 x 2 grid of ranks",
               "mpirun -np 4 bsp-matmul --size 256");
  return run_application(
      line, argc, argv,
      {.check = [] {}, .block = [&](bsp::World& world) { run(world, arguments); }});
}
