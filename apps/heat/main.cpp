#include <algorithm>

#include <fmt/format.h>

#include <bsp/bsp.hpp>
#include <bsp/report/table.hpp>

#include "common/application.hpp"
#include "common/result.hpp"
#include "heat/plate.hpp"

namespace {

using namespace apps;

struct Arguments {
  std::int64_t size = 1024;
  std::int64_t steps = 100;
  bool gpu = false;
  bool json = false;
};

void run(bsp::World& world, const Arguments& arguments) {
  world.parameter("n", static_cast<double>(arguments.size));
  world.parameter("steps", static_cast<double>(arguments.steps));
  heat::Plate plate(world, arguments.size, processor_for(arguments.gpu));
  const double seconds = timed_phase(world, "diffuse", [&] {
    for (std::int64_t step = 0; step < arguments.steps; ++step) plate.step();
  });
  const double error = bsp::all_reduce(world, plate.deviation_from(plate.analytic_amplitude()),
                                       std::ranges::max, "check");
  print_result(
      world, arguments.json,
      {{"n", arguments.size},
       {"steps", arguments.steps},
       {"time", plate.time()},
       {"max_error", error},
       {"seconds", seconds}},
      fmt::format(
          "{0} steps on {1} x {1} points in {2}; at most {3:.2e} from the analytic solution",
          arguments.steps, arguments.size, bsp::report::format_seconds(seconds), error));
}

}  // namespace

int main(int argc, char** argv) {
  Arguments arguments;
  CommandLine line("bsp-heat",
                   "Diffuses heat on an N x N grid, and compares with the analytic solution.");
  line.whole("--size", arguments.size, 1, "N");
  line.whole("--steps", arguments.steps, 0, "The number of time steps");
  line.flag("--gpu", arguments.gpu, gpu_flag_help);
  line.flag("--json", arguments.json, "Print the result as JSON");
  const auto check = [&] {
    if (arguments.size > 1'000'000'000) throw WrongUsage("--size must be at most 1e9");
  };
  return run_application(line, argc, argv, {.check = check, .block = [&](bsp::World& world) {
                                              run(world, arguments);
                                            }});
}
