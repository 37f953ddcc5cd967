#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bsp/bsp.hpp>
#include <bsp/report/table.hpp>

#include "common/result.hpp"
#include "heat/diffusion.hpp"

namespace {

using namespace apps;

struct Arguments {
  std::string dimensions = "2";
  std::int64_t size = -1;
  Stepping stepping;
  bool gpu = false;
  bool json = false;
};

template <std::size_t D>
void run(bsp::World& world, const Arguments& arguments) {
  const std::int64_t n = arguments.size > 0 ? arguments.size : D == 2 ? 1024 : 128;
  const std::int64_t steps = arguments.stepping.steps;
  world.parameter("n", static_cast<double>(n));
  world.parameter("steps", static_cast<double>(steps));
  TimeLoop loop(world, arguments.stepping);
  heat::Diffusion<D> diffusion(world, n, processor_for(arguments.gpu));
  const auto finished = loop.run("diffuse", diffusion);
  if (!finished) return;
  const double error = bsp::all_reduce(
      world, diffusion.deviation_from(diffusion.amplitude_after(steps)), std::ranges::max, "check");
  print_result(
      world, arguments.json,
      {{"n", n},
       {"steps", steps},
       {"time", diffusion.time_after(steps)},
       {"max_error", error},
       {"resumed_from_step", finished->resumed_from_step},
       {"seconds", finished->seconds}},
      fmt::format("{} steps on {} points in {}{}; at most {:.2e} from the analytic solution", steps,
                  fmt::join(std::vector(D, n), " x "),
                  bsp::report::format_seconds(finished->seconds), finished->resumed_text(), error));
}

}  // namespace

int main(int argc, char** argv) {
  Arguments arguments;
  CommandLine line("bsp-heat",
                   "Solve the heat equation on a square or a cube, by explicit time steps");
  line.choice("--dims D", arguments.dimensions, {"2", "3"}, "The number of dimensions");
  line.whole("--size", arguments.size, 1,
             "The grid points along each axis (default: 1024, and in 3D 128)");
  arguments.stepping.define(line);
  line.flag("--gpu", arguments.gpu, gpu_flag_help);
  line.flag("--json", arguments.json, "Print the result as JSON");
  line.example("Take 100 steps on a square of 256 x 256 points",
               "mpirun -np 2 bsp-heat --size 256");
  const auto is_cube = [&] { return arguments.dimensions == "3"; };
  const auto check = [&] {
    if (arguments.size > (is_cube() ? 1'000'000 : 1'000'000'000))
      throw WrongUsage(is_cube() ? "--size must be at most 1e6 in 3D"
                                 : "--size must be at most 1e9");
    arguments.stepping.check();
  };
  const auto block = [&](bsp::World& world) {
    is_cube() ? run<3>(world, arguments) : run<2>(world, arguments);
  };
  return run_stepping_application(line, argc, argv, {.check = check, .block = block});
}
