#include <fmt/format.h>

#include <bsp/report/table.hpp>

#include "common/processor.hpp"
#include "common/result.hpp"
#include "md/cpu_dynamics.hpp"
#include "md/gpu_dynamics.hpp"

namespace {

using namespace apps;

struct Arguments {
  std::int64_t size = 20;
  double temperature = md::benchmark_temperature;
  Stepping stepping;
  bool gpu = false;
  bool json = false;
};

void run(bsp::World& world, const Arguments& arguments) {
  const md::Lattice lattice{arguments.size};
  const std::int64_t steps = arguments.stepping.steps;
  world.parameter("n", static_cast<double>(arguments.size));
  world.parameter("steps", static_cast<double>(steps));
  TimeLoop loop(world, arguments.stepping);
  const std::unique_ptr<md::Dynamics> dynamics =
      arguments.gpu ? md::make_gpu_dynamics(world, lattice, arguments.temperature)
                    : std::make_unique<md::CpuDynamics>(world, lattice, arguments.temperature);
  const auto finished = loop.run("move", *dynamics);
  if (!finished) return;
  const auto [potential, kinetic] = dynamics->energies();
  print_result(
      world, arguments.json,
      {{"atoms", lattice.atom_count()},
       {"steps", steps},
       {"potential_energy", potential},
       {"total_energy", potential + kinetic},
       {"resumed_from_step", finished->resumed_from_step},
       {"seconds", finished->seconds}},
      fmt::format("{} steps of {} atoms in {}{}; per atom, the potential energy is {:.7f} "
                  "and the total {:.7f}",
                  steps, lattice.atom_count(), bsp::report::format_seconds(finished->seconds),
                  finished->resumed_text(), potential, potential + kinetic));
}

}  // namespace

int main(int argc, char** argv) {
  Arguments arguments;
  CommandLine line("bsp-md",
                   "Run Lennard-Jones molecular dynamics, as in LAMMPS's benchmark in.lj");
  line.whole("--size", arguments.size, 1, "The lattice cells along each axis; each has 4 atoms");
  line.not_negative("--temperature", arguments.temperature,
                    "The initial temperature, in reduced units");
  arguments.stepping.define(line);
  line.flag("--gpu", arguments.gpu, gpu_flag_help);
  line.flag("--json", arguments.json, "Print the result as JSON");
  line.example("Move 2,048 atoms for 20 steps", "mpirun -np 2 bsp-md --size 8 --steps 20");
  const auto check = [&] {
    if (arguments.size > md::most_cells)
      throw WrongUsage(fmt::format("--size must be at most {}", md::most_cells));
    arguments.stepping.check();
  };
  return run_stepping_application(
      line, argc, argv,
      {.check = check, .block = [&](bsp::World& world) { run(world, arguments); }});
}
